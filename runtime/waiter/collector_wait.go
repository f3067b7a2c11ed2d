package waiter

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Wait catches up with the server, so that earlier writes count, and returns nil once every row is
// Current and OnChange has been told. It returns an [*Error] as soon as a row is Failed or can no
// longer be read, or when ctx or the collector ends. It is an error to wait before anything has been
// added. The collector goes on afterwards.
func (c *Collector) Wait(ctx context.Context) error {
	started, owed := time.Now(), c.catchUp()
	if len(owed) == 0 {
		return invalid(errors.New("nothing was added to the collector; call a Collect function before Wait"))
	}
	explain := func() *Error {
		c.state.Lock()
		defer c.state.Unlock()
		return c.explain(started)
	}
	defer showProgress(ctx, explain)()
	defer context.AfterFunc(c.ctx, func() {
		c.state.Lock()
		defer c.state.Unlock()
		c.state.broadcast()
	})()

	var failure *Error
	var queued int
	if err := c.state.await(ctx, func() bool {
		owed = slices.DeleteFunc(owed, ticket.answered)
		queued = c.queued
		switch status := c.aggregate(); {
		case c.failure != nil:
			failure = c.explain(started).endedBy(ctx, c.failure)
		case status == Current && len(owed) == 0:
		case status == Failed && c.failedSince(owed):
			failure = c.explain(started).endedBy(ctx, c.firstFailed())
		case ctx.Err() == nil && c.ctx.Err() != nil:
			failure = c.explain(started).endedBy(c.ctx, c.ctx.Err())
		default:
			return false
		}
		return true
	}); err != nil {
		failure = explain().endedBy(ctx, err)
	}
	if !c.guard.inside() {
		// The outcome stands even if OnChange is too slow to hear of it in time.
		_ = c.state.await(ctx, func() bool {
			if failure == nil && c.failure != nil {
				failure = c.explain(started).endedBy(ctx, c.failure)
			}
			return c.delivered >= queued || c.onChange == nil
		})
	}
	if failure != nil {
		return c.diagnose(ctx, failure)
	}
	return nil
}

// ticket is a request that a collection catch up.
type ticket struct {
	collection *collection
	number     uint64
}

func (t ticket) answered() bool { return t.collection.caughtUp >= t.number }

func (c *Collector) catchUp() []ticket {
	c.state.Lock()
	defer c.state.Unlock()
	tickets := make([]ticket, len(c.collections))
	for i, collection := range c.collections {
		tickets[i] = ticket{collection, collection.stream.CatchUp()}
	}
	return tickets
}

// failedSince reports whether a collection that has caught up holds a Failed row.
func (c *Collector) failedSince(owed []ticket) bool {
	failures := c.totals[Failed]
	for _, t := range owed {
		failures -= t.collection.failures
	}
	return failures > 0
}

// explain must be called under the lock.
func (c *Collector) explain(started time.Time) *Error {
	e := &Error{Goal: string(Current), Elapsed: time.Since(started), Quiet: time.Since(c.changed), Selected: c.rows, Matched: c.totals[Current]}
	for _, collection := range c.collections {
		e.Listed, e.Polling = e.Listed || collection.listed, e.Polling || collection.polling
		if collection.lastErr != nil && (e.LastAPIError == nil || e.Recovered) {
			e.LastAPIError, e.Recovered = collection.lastErr, collection.recovered
		}
	}
	e.blame(c.offenders())
	return e
}

func (c *Collector) offenders() []offender {
	var offenders []offender
	for _, collection := range c.collections {
		offenders = append(offenders, collection.offenders()...)
	}
	return offenders
}

// firstFailed must be called under the lock, with a row that is Failed.
func (c *Collector) firstFailed() error {
	first := slices.MinFunc(c.offenders(), compareOffenders)
	return errorLike(errors.Join(ErrFailed, first.err()), "%s failed", joinSet(" ", first.kind, joinSet("/", first.namespace, first.name)))
}

// diagnose asks the hook of each Collect call about that call's offenders.
func (c *Collector) diagnose(ctx context.Context, e *Error) *Error {
	ctx, cancel := diagnosis(ctx)
	defer cancel()
	c.state.Lock()
	collections := slices.Clone(c.collections)
	c.state.Unlock()
	for _, collection := range collections {
		hook := collection.target.options.Diagnose
		if hook == nil {
			continue
		}
		c.state.Lock()
		part := collection.explain()
		part.Goal, part.Cause, part.Elapsed = e.Goal, e.Cause, e.Elapsed
		part.blame(collection.offenders())
		c.state.Unlock()
		if len(part.Offenders) > 0 {
			e.addEvidence(hook(ctx, part))
		}
	}
	return e
}
