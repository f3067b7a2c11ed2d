package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// goal is what a blocking helper waits for.
type goal interface {
	// judge puts a change to the conditions, under no lock.
	judge(change stream.Change) finding
	// apply takes each change, with what judge made of it. An error ends the wait, and errMet ends it with success.
	apply(change stream.Change, f finding) error
	// assess is called whenever the changes so far add up to a state that the server has been in.
	// Undecided neither starts a period nor breaks one.
	assess() (verdict.Outcome, error)
	explain(e *Error)
}

var errMet = errors.New("the goal is met")

// wait runs a stream on the caller's goroutine until a goal has held for a period.
type wait struct {
	period time.Duration
	// allowed is the time from the start to the context's deadline, or zero.
	allowed time.Duration

	// mu guards the rest against Ginkgo's progress reports. It is not held while conditions run, since a
	// report is most useful when one hangs.
	mu sync.Mutex
	tracker
	goal goal
	// since is when the goal began to hold, or zero.
	since time.Time
	timer *time.Timer
	// lasted says that the stream has caught up with a time past the end of the period.
	lasted bool
	// isPartial says that the rest of a list is still to come, and isUndecided that the goal could not tell.
	isPartial, isUndecided bool
	// tickets counts the requests to catch up that this period has made.
	tickets int
}

func newWait(ctx context.Context, c *call, period time.Duration) *wait {
	return &wait{period: period, tracker: newTracker(ctx, c)}
}

func (w *wait) run(ctx context.Context, g goal) error {
	w.goal = g
	if timeout := w.call.options.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(timeout+w.period, timeout)) // The sum may overflow.
		defer cancel()
	}
	if deadline, ok := ctx.Deadline(); ok {
		w.allowed = time.Until(deadline)
	}
	defer attachToGinkgo(ctx, w.explain)()
	defer func() {
		if w.timer != nil {
			w.timer.Stop()
		}
	}()

	var end error
	err := w.runJudged(ctx, g.judge, func(next judgedChange) bool {
		end = w.step(next.Change, next.finding)
		return end == nil
	})
	switch {
	case errors.Is(end, errMet):
		return nil
	case end != nil:
		err = end
	}
	return w.call.options.diagnose(ctx, w.explain().endedBy(ctx, err))
}

func (w *wait) step(change stream.Change, f finding) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.note(change)
	if err := w.goal.apply(change, f); err != nil {
		return w.unlessAfterPeriod(change, err)
	}
	switch {
	case change.Type == stream.Gap, change.Type == stream.Deleted && w.call.helper.named:
		w.breakPeriod()
	case change.Type == stream.CaughtUp:
		w.lasted = w.lasted || !w.since.IsZero() && change.Time.Sub(w.since) >= w.period
	}
	if !w.completes(change) {
		return nil
	}

	outcome, err := w.goal.assess()
	w.isUndecided = outcome == verdict.Undecided
	switch {
	case err != nil:
		return w.unlessAfterPeriod(change, err)
	case outcome == verdict.Holds && (w.period == 0 || w.lasted):
		return errMet
	case outcome == verdict.Holds && w.since.IsZero():
		w.startPeriod()
	case outcome.Worse(verdict.Undecided):
		w.breakPeriod()
	}
	return nil
}

// completes reports whether the changes up to this one add up to a state that the server has been in.
func (w *wait) completes(change stream.Change) bool {
	switch {
	case change.Obj != nil:
		w.isPartial = change.Partial
	case change.Type == stream.Listed, change.Type == stream.CaughtUp:
		w.isPartial = false
	case change.Type != stream.Tick:
		return false
	}
	return w.listed && !w.isPartial
}

// unlocked lets a goal run users' code.
func (w *wait) unlocked(run func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	run()
}

// periodSlack is how long after the end of its period a break still fails Ensure. The read that ends
// the period takes some time, and cannot tell what was written meanwhile from what was written before.
const periodSlack = 500 * time.Millisecond

// unlessAfterPeriod turns a break of Ensure into "cannot tell" if it may have come after the period,
// while the read that would have ended the period was held up.
func (w *wait) unlessAfterPeriod(change stream.Change, err error) error {
	if !w.call.helper.ensures || w.since.IsZero() || !errors.Is(err, ErrFailed) && !errors.Is(err, ErrDeleted) {
		return err
	}
	late := cmp.Or(change.Time, time.Now()).Sub(w.since) - w.period
	if late <= periodSlack {
		return err
	}
	return errorLike(ErrGap, "cannot tell whether it held: %v, but this was first seen %v after the period, when the server could be read again", err, round(late))
}

// startPeriod arranges to catch up with the server when the period ends: a watch that has gone
// silent looks just like a state that lasts.
func (w *wait) startPeriod() {
	w.since = time.Now()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.timer = time.AfterFunc(w.period, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.since.IsZero() {
			w.stream.CatchUp(stream.History)
			w.tickets++
		}
	})
}

func (w *wait) breakPeriod() {
	w.stream.Withdraw(w.tickets)
	w.since = time.Time{}
	w.lasted = false
	w.tickets = 0
}

func (w *wait) explain() *Error {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := w.tracker.explain()
	w.goal.explain(e)
	if w.isUndecided && w.call.helper.ensures {
		e.also = append(e.also, ErrGap)
	}
	if e.Period = w.period; !w.since.IsZero() {
		e.Held = min(time.Since(w.since), w.period)
	}
	switch {
	case w.period == 0:
	case w.allowed > 0 && w.allowed <= w.period:
		e.periodNote = fmt.Sprintf("the period could not fit in the %v before the deadline; allow more time", round(w.allowed))
	case e.Held == w.period && w.lasted:
		e.periodNote = "it cannot end while a condition cannot tell, as on a stale status"
	case e.Held == w.period:
		e.periodNote = "that is as far as was seen, and the server did not confirm it"
	}
	return e
}
