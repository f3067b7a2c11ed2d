package waiter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// Wait catches up with its clients, so that earlier writes count, and returns nil once every row is
// Current at the same time and OnChange has been told. Collect calls made meanwhile count too. It
// returns an [*Error] as soon as a row is Failed, however briefly, or can no longer be read, or when ctx or the
// collector ends. It is an error to wait before anything has been added. The collector goes on
// afterwards.
func (c *Collector) Wait(ctx context.Context) error {
	w := &collectorWait{Collector: c, started: time.Now()}
	c.state.Locked(func() { w.confirmation = newConfirmation(c) })
	if len(w.confirmation.participants) == 0 {
		return invalid(errors.New("nothing was added to the collector; call a Collect function before Wait"))
	}
	defer c.state.Locked(w.confirmation.end)
	defer attachToGinkgo(ctx, w.report)()
	defer context.AfterFunc(c.ctx, func() { c.state.Locked(c.state.Broadcast) })()

	for {
		changes, failure := w.awaitOutcome(ctx)
		if !c.guard.Inside() {
			// The outcome stands even if OnChange is too slow to hear of it in time.
			_ = c.state.Await(ctx, func() bool { return c.queue.deliveredUpTo(changes) || c.onChange == nil })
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
	started      time.Time
	confirmation *confirmation
}

// awaitOutcome also returns how many changes OnChange had been sent by then.
func (w *collectorWait) awaitOutcome(ctx context.Context) (changes int, failure *Error) {
	if err := w.state.Await(ctx, func() bool {
		changes = w.queue.last
		w.confirmation.addNewRowSets()
		switch failed := w.firstFailed(); {
		case w.failure != nil:
			failure = w.explain().endedBy(ctx, w.failure)
		case failed != nil:
			failure = w.explain().endedBy(ctx, failed)
		case w.confirmation.advance():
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

// overtaken reports whether a callback failed, or a Collect call was added, while Wait waited for OnChange.
func (w *collectorWait) overtaken() bool {
	w.state.Lock()
	defer w.state.Unlock()
	return w.failure != nil || len(w.rowSets) > len(w.confirmation.participants)
}

func (w *collectorWait) report() *Error {
	w.state.Lock()
	defer w.state.Unlock()
	return w.explain()
}

// explain must be called under the lock.
func (w *collectorWait) explain() *Error {
	e := &Error{Goal: string(Current), Elapsed: time.Since(w.started), Quiet: time.Since(w.changed), Selected: w.rows, Matched: w.totals[Current]}
	if e.listAll = w.hasOnlyNames; e.listAll {
		e.Goal = "Ready"
	}
	switch {
	case w.aggregate() != Current:
	case w.failure != nil: // Any other failure leaves rows Unknown.
		e.phrase = "Current, but OnChange failed"
	case w.confirmation.flapping != nil:
		e.phrase = "never Current for long enough to confirm (held up by " + w.confirmation.flapping.explain().subject() + ")"
	default:
		e.phrase = "last seen Current, but not caught up"
	}
	for _, set := range w.rowSets {
		e.Listed = e.Listed || set.listed
		e.Polling = e.Polling || set.polling
		e.hint = cmp.Or(e.hint, set.cacheHint())
		if err := set.lastAPIError(); err != nil && (e.LastAPIError == nil || e.Recovered) {
			e.LastAPIError = err
			e.Recovered = set.hasRecovered()
		}
	}
	offenders := w.offenders()
	for _, p := range w.confirmation.participants {
		if p.sawFailure() && p.failures == 0 { // The row has moved on since.
			offenders = slices.DeleteFunc(offenders, func(o offender) bool {
				return o.call == p.call && o.namespace == p.lastFailure.namespace && o.name == p.lastFailure.name
			})
			offenders = append(offenders, p.lastFailure)
			e.phrase = ""
		}
	}
	e.setOffenders(offenders)
	return e
}

func (c *Collector) offenders() []offender {
	var offenders []offender
	for _, set := range c.rowSets {
		offenders = append(offenders, set.offenders()...)
	}
	return offenders
}

// firstFailed returns the error of the first row that is Failed and not outdated, or that has turned
// Failed during this Wait. It must be called under the lock.
func (w *collectorWait) firstFailed() error {
	var offenders []offender
	for _, p := range w.confirmation.participants {
		if p.sawFailure() {
			offenders = append(offenders, p.lastFailure)
		}
		if p.failures > 0 && !p.outdated() {
			offenders = append(offenders, p.offenders()...)
		}
	}
	if offenders == nil {
		return nil
	}
	first := slices.MinFunc(offenders, compareOffenders)
	return errorLike(errors.Join(ErrFailed, finalError(first.Judgement)), "%s failed", text.Join(" ", first.kind, qualifiedName(first.namespace, first.name)))
}

// diagnose asks the hook of each Collect call about that call's offenders.
func (c *Collector) diagnose(ctx context.Context, e *Error) *Error {
	ctx, cancel := diagnosis(ctx)
	defer cancel()
	c.state.Lock()
	rowSets := slices.Clone(c.rowSets)
	c.state.Unlock()
	for _, set := range rowSets {
		hook := set.call.options.Diagnose
		if hook == nil {
			continue
		}
		c.state.Lock()
		part := set.explain()
		part.Goal = e.Goal
		part.Cause = e.Cause
		part.Elapsed = e.Elapsed
		part.setOffenders(set.offenders())
		c.state.Unlock()
		if len(part.Offenders) > 0 {
			e.addEvidence(hook(ctx, part))
			e.addRootCauses(part)
		}
	}
	return e
}
