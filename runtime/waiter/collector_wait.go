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
	together := newAgreement(c)
	c.state.Unlock()
	if len(together.witnesses) == 0 {
		return invalid(errors.New("nothing was added to the collector; call a Collect function before Wait"))
	}
	defer func() {
		c.state.Lock()
		defer c.state.Unlock()
		together.end()
	}()
	explain := func() *Error {
		c.state.Lock()
		defer c.state.Unlock()
		return c.explain(started, together)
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
		queued = c.queued
		together.enlist()
		switch failed := c.firstFailed(together); {
		case c.failure != nil:
			failure = c.explain(started, together).endedBy(ctx, c.failure)
		case failed != nil:
			failure = c.explain(started, together).endedBy(ctx, failed)
		case together.reached():
		case ctx.Err() == nil && c.ctx.Err() != nil:
			failure = c.explain(started, together).endedBy(c.ctx, c.ctx.Err())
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
				failure = c.explain(started, together).endedBy(ctx, c.failure)
			}
			return c.delivered >= queued || c.onChange == nil
		})
	}
	if failure != nil {
		return c.diagnose(ctx, failure)
	}
	return nil
}

// explain must be called under the lock.
func (c *Collector) explain(started time.Time, together *agreement) *Error {
	e := &Error{Goal: string(Current), Elapsed: time.Since(started), Quiet: time.Since(c.changed), Selected: c.rows, Matched: c.totals[Current]}
	switch {
	case c.aggregate() != Current:
	case c.failure != nil: // Any other failure leaves rows Unknown.
		e.phrase = "Current, but OnChange failed"
	case together.flapping != nil:
		e.phrase = "never Current for long enough to confirm (" + together.flapping.explain().subject() + " keeps relapsing)"
	default:
		e.phrase = "last seen Current, but not caught up"
	}
	for _, collection := range c.collections {
		e.Listed, e.Polling = e.Listed || collection.listed, e.Polling || collection.polling
		if collection.lastErr != nil && (e.LastAPIError == nil || e.Recovered) {
			e.LastAPIError, e.Recovered = collection.lastErr, collection.hasRecovered()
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
func (c *Collector) firstFailed(together *agreement) error {
	if c.totals[Failed] == 0 {
		return nil
	}
	var offenders []offender
	for _, w := range together.witnesses {
		if w.failures > 0 && !w.outdated() {
			offenders = append(offenders, w.offenders()...)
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
