package waiter

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Wait catches up with its clients, so that earlier writes count, and returns nil once every row is
// Current at the same time and OnChange has been told. It returns an [*Error] as soon as a row is
// Failed or can no longer be read, or when ctx or the collector ends. It is an error to wait before
// anything has been added. The collector goes on afterwards.
func (c *Collector) Wait(ctx context.Context) error {
	started := time.Now()
	c.state.Lock()
	round := c.catchUp()
	c.state.Unlock()
	if len(round.owed) == 0 {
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
		round.owed, queued = slices.DeleteFunc(round.owed, ticket.answered), c.queued
		current := c.aggregate() == Current && len(round.owed) == 0
		// Watches lag by different amounts, so rows from several may never have been Current together.
		if current && len(c.collections) > 1 && (!round.beganCurrent || round.setbacks != c.setbacks) {
			round, current = c.catchUp(), false
		}
		switch failed := c.firstFailed(round); {
		case c.failure != nil:
			failure = c.explain(started).endedBy(ctx, c.failure)
		case failed != nil:
			failure = c.explain(started).endedBy(ctx, failed)
		case current:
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

// catchUpRound is a request that every collection catch up.
type catchUpRound struct {
	owed []ticket
	// beganCurrent and setbacks are the collector's state at the time of the request.
	beganCurrent bool
	setbacks     int
}

type ticket struct {
	collection *collection
	number     uint64
}

func (t ticket) answered() bool { return t.collection.caughtUp >= t.number }

// catchUp must be called under the lock.
func (c *Collector) catchUp() catchUpRound {
	round := catchUpRound{beganCurrent: c.aggregate() == Current, setbacks: c.setbacks}
	for _, collection := range c.collections {
		round.owed = append(round.owed, ticket{collection, collection.stream.CatchUp()})
	}
	return round
}

// explain must be called under the lock.
func (c *Collector) explain(started time.Time) *Error {
	e := &Error{Goal: string(Current), Elapsed: time.Since(started), Quiet: time.Since(c.changed), Selected: c.rows, Matched: c.totals[Current]}
	if c.aggregate() == Current {
		e.phrase = "last seen Current, but not caught up"
	}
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

// firstFailed returns the error of the first Failed row that is not outdated, or nil. It must be
// called under the lock.
func (c *Collector) firstFailed(round catchUpRound) error {
	if c.totals[Failed] == 0 {
		return nil
	}
	var offenders []offender
	for _, s := range c.collections {
		if s.failures > 0 && !slices.ContainsFunc(round.owed, func(t ticket) bool { return t.collection == s }) {
			offenders = append(offenders, s.offenders()...)
		}
	}
	if offenders == nil {
		return nil
	}
	first := slices.MinFunc(offenders, compareOffenders)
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
