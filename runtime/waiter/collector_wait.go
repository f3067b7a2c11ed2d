package waiter

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// Wait catches up with its clients, so that earlier writes count, and returns nil once every row is
// Current at the same time and OnChange has been told. Collect calls made meanwhile count too. It
// returns an [*Error] as soon as a row is Failed or can no longer be read, or when ctx or the
// collector ends. It is an error to wait before anything has been added. The collector goes on
// afterwards.
func (c *Collector) Wait(ctx context.Context) error {
	w := &collectorWait{Collector: c, started: time.Now()}
	c.state.locked(func() { w.together = newAgreement(c) })
	if len(w.together.witnesses) == 0 {
		return invalid(errors.New("nothing was added to the collector; call a Collect function before Wait"))
	}
	defer c.state.locked(w.together.end)
	defer showProgress(ctx, w.report)()
	defer context.AfterFunc(c.ctx, func() { c.state.locked(c.state.broadcast) })()

	for {
		changes, failure := w.awaitVerdict(ctx)
		if !c.guard.inside() {
			// The outcome stands even if OnChange is too slow to hear of it in time.
			_ = c.state.await(ctx, func() bool { return c.delivered >= changes || c.onChange == nil })
		}
		if failure != nil {
			return c.diagnose(ctx, failure)
		}
		if !w.overtaken() {
			return nil
		}
	}
}

// collectorWait is one call of Wait.
type collectorWait struct {
	*Collector
	started  time.Time
	together *agreement
}

// awaitVerdict also returns how many changes OnChange had been sent by then.
func (w *collectorWait) awaitVerdict(ctx context.Context) (changes int, failure *Error) {
	if err := w.state.await(ctx, func() bool {
		changes = w.queued
		w.together.enlist()
		switch failed := w.firstFailed(); {
		case w.failure != nil:
			failure = w.explain().endedBy(ctx, w.failure)
		case failed != nil:
			failure = w.explain().endedBy(ctx, failed)
		case w.together.reached():
		case ctx.Err() == nil && w.ctx.Err() != nil:
			failure = w.explain().endedBy(w.ctx, w.ctx.Err())
		default:
			return false
		}
		return true
	}); err != nil {
		failure = w.report().endedBy(ctx, err)
	}
	return changes, failure
}

// overtaken reports whether the collector has failed or grown since the verdict, as OnChange may make it.
func (w *collectorWait) overtaken() bool {
	w.state.Lock()
	defer w.state.Unlock()
	return w.failure != nil || len(w.collections) > len(w.together.witnesses)
}

func (w *collectorWait) report() *Error {
	w.state.Lock()
	defer w.state.Unlock()
	return w.explain()
}

// explain must be called under the lock.
func (w *collectorWait) explain() *Error {
	e := &Error{Goal: string(Current), Elapsed: time.Since(w.started), Quiet: time.Since(w.changed), Selected: w.rows, Matched: w.totals[Current]}
	switch {
	case w.aggregate() != Current:
	case w.failure != nil: // Any other failure leaves rows Unknown.
		e.phrase = "Current, but OnChange failed"
	case w.together.flapping != nil:
		e.phrase = "never Current for long enough to confirm (held up by " + w.together.flapping.explain().subject() + ")"
	default:
		e.phrase = "last seen Current, but not caught up"
	}
	for _, collection := range w.collections {
		e.Listed, e.Polling = e.Listed || collection.listed, e.Polling || collection.polling
		if collection.lastErr != nil && (e.LastAPIError == nil || e.Recovered) {
			e.LastAPIError, e.Recovered = collection.lastErr, collection.hasRecovered()
		}
	}
	e.blame(w.offenders())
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
func (w *collectorWait) firstFailed() error {
	if w.totals[Failed] == 0 {
		return nil
	}
	var offenders []offender
	for _, witness := range w.together.witnesses {
		if witness.failures > 0 && !witness.outdated() {
			offenders = append(offenders, witness.offenders()...)
		}
	}
	if offenders == nil {
		return nil
	}
	first := slices.MinFunc(offenders, compareOffenders)
	return errorLike(errors.Join(ErrFailed, first.err()), "%s failed", text.Join(" ", first.kind, qualifiedName(first.namespace, first.name)))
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
