package waiter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// review catches up and returns the history, with an error if it is incomplete.
func (h *history) review(ctx context.Context, depth stream.Depth) ([]Event[Object], error) {
	err := h.catchUp(ctx, depth)
	events := snapshot[Object](h)
	if err == nil {
		err = h.incomplete()
	}
	return events, err
}

// maxOverrun is how long a check goes on once its context has ended. Catching up may have used all
// of the time, and what the history already shows is worth more than a timeout.
const maxOverrun = 20 * time.Millisecond

// overrun tells a check when to give up.
type overrun struct{ since time.Time }

func (o *overrun) isOver(ctx context.Context) bool {
	if o.since.IsZero() && ctx.Err() != nil {
		o.since = time.Now()
	}
	return !o.since.IsZero() && time.Since(o.since) >= maxOverrun
}

func (h *history) inOrder(ctx context.Context, names string, states []verdict.Check) error {
	if err := validateChecks(states); err != nil {
		return err
	}
	ctx, cancel := withTimeout(ctx, h.call.options.Timeout)
	defer cancel()
	q := h.newQuery("seen to pass through the states in order", names, h.started)
	var late overrun
	var reached, next int
	// An order that was seen stands whatever else arrives, so only its absence needs the slower catch-up.
	for _, depth := range []stream.Depth{stream.State, stream.History} {
		events, err := h.review(ctx, depth)
		if err != nil {
			return err
		}
		for ; next < len(events); next++ {
			if reached > 0 && next < h.existing {
				continue // The first list is in order of name, which says nothing about time.
			}
			if late.isOver(ctx) {
				return q.fail(ctx, ctx.Err())
			}
			switch j := q.judge(events[next], states[reached:reached+1]); j.Outcome {
			case verdict.Broken:
				return q.fail(ctx, finalError(j))
			case verdict.Holds:
				if reached++; reached == len(states) {
					return nil
				}
			default:
			}
		}
	}
	cause := fmt.Sprintf("state %d of %d did not occur", reached+1, len(states))
	if reached > 0 {
		cause += fmt.Sprintf(" after state %d", reached)
	}
	return q.fail(ctx, errorLike(ErrFailed, "%s", cause))
}

func (h *history) never(ctx context.Context, names string, checks []verdict.Check) error {
	if err := validateChecks(checks); err != nil {
		return err
	}
	ctx, cancel := withTimeout(ctx, h.call.options.Timeout)
	defer cancel()
	q := h.newQuery("kept out of the forbidden state", names, h.started)
	events, err := h.review(ctx, stream.History)
	var late overrun
	open := suspects{}
	n := newNegative(h.call, checks, func(empty verdict.Judgement) bool { return !empty.Holds() })
	// Even an incomplete history can show that the state did occur.
	for _, event := range events {
		if late.isOver(ctx) {
			return q.fail(ctx, errors.Join(ctx.Err(), h.incomplete()))
		}
		f := finding{Judgement: wasDeleted}
		if h.judges(event) {
			f = n.judgeVersion(event.Obj, false)
			open.note(event, f)
		}
		if event.Action == Deleted {
			n.forget(event.Obj)
		}
		switch q.note(event, f.Judgement); f.evidence.Outcome {
		case verdict.Broken:
			return q.fail(ctx, finalError(f.evidence))
		case verdict.Holds:
			return q.blame(ctx, suspect{event, unmetBecause("it matched")}, ErrFailed, "%s was in it at +%.1fs")
		default:
		}
	}
	if err != nil || len(open) == 0 {
		return err
	}
	first := slices.MinFunc(slices.Collect(maps.Values(open)), func(a, b suspect) int { return a.event.Time.Compare(b.event.Time) })
	if first.IsUndecidedBy(verdict.Unevaluable) {
		return q.blame(ctx, first, ErrGap, "cannot tell whether %s was in it at +%.1fs: a condition could not be evaluated")
	}
	return q.blame(ctx, first, ErrGap, "cannot tell whether %s was in it at +%.1fs: it matches but for a stale or empty status, and no current one followed")
}

// blame fails the query over one version. format takes the object's name and the time of the event.
func (q *query) blame(ctx context.Context, s suspect, like error, format string) error {
	key := object.Key(s.event.Obj)
	q.latest = map[types.NamespacedName]judgedObject{key: {s.event.Obj, s.Judgement}}
	if s.Doubt().Kind != verdict.NoDoubt {
		q.transitions.last = q.latest[key] // The error must give this version's cause, not the last one's.
	}
	return q.fail(ctx, errorLike(like, format, qualifiedName(key.Namespace, key.Name), s.event.Time.Sub(q.history.started).Seconds()))
}

// suspect is a version that may have been in a forbidden state.
type suspect struct {
	event Event[Object]
	verdict.Judgement
}

// incarnation has the name too, since fakes set no UID.
type incarnation struct {
	key types.NamespacedName
	uid types.UID
}

// suspects holds, for each object, a version that keeps Never from passing.
type suspects map[incarnation]suspect

// note takes each version. One that could not be evaluated is never cleared.
func (open suspects) note(event Event[Object], f finding) {
	id := incarnation{object.Key(event.Obj), event.Obj.GetUID()}
	_, isOpen := open[id]
	switch {
	case open[id].IsUndecidedBy(verdict.Unevaluable):
	case f.evidence.IsUndecidedBy(verdict.Unevaluable):
		open[id] = suspect{event, f.evidence}
	case !f.suspect:
		delete(open, id)
	case !isOpen:
		open[id] = suspect{event, f.Judgement}
	}
}
