package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// ensureGoal implements EnsureObjectState.
type ensureGoal struct {
	objectHistory
	*negative
	gap error
}

func validatePeriod(period time.Duration) error {
	if period <= 0 {
		return invalid(fmt.Errorf("the period is %v; pass a positive one, or use Check for a single moment", period))
	}
	return nil
}

// errUnevaluable matches both sentinels: the condition was shown neither to hold nor to be broken.
var errUnevaluable = errorLike(errors.Join(ErrFailed, ErrGap), "cannot tell whether it held: a condition could not be evaluated")

func ensureState(ctx context.Context, c *call, period time.Duration) error {
	if err := validatePeriod(period); err != nil {
		return err
	}
	w := newWait(ctx, c, period)
	return w.run(ctx, newEnsureGoal(w))
}

func newEnsureGoal(w *wait) *ensureGoal {
	// Ensure asks that nothing be wrong, and a status that nobody has written can show that.
	return &ensureGoal{objectHistory: objectHistory{tracker: &w.tracker}, negative: newNegative(w.call, w.call.checks, verdict.Judgement.Holds)}
}

func (g *ensureGoal) apply(change stream.Change, f finding) error {
	if change.Type == stream.Gap {
		g.gap = change.Err // The list that follows may show something more definite.
	}
	var broken error
	switch {
	case change.Obj == nil:
	case change.Type == stream.Deleted:
		broken = deletion(change)
	case f.evidence.Outcome.IsFinal():
		broken = finalError(f.evidence)
	case f.evidence.Outcome == verdict.Pending:
		broken = errorLike(ErrFailed, "a condition does not hold")
	case f.evidence.IsUndecidedBy(verdict.Unevaluable):
		broken = errUnevaluable
	}
	if broken != nil {
		f.Judgement = f.evidence
	}
	return cmp.Or(g.follow(change, f.Judgement), broken)
}

func (g *ensureGoal) assess() (verdict.Outcome, error) {
	switch {
	case !g.exists:
		return verdict.Pending, errorLike(ErrDeleted, "the object does not exist")
	case g.gap != nil:
		return verdict.Pending, errorLike(ErrGap, "the object may have changed while it could not be watched (%v)", g.gap)
	default:
		return g.last.Outcome, nil
	}
}

func (g *ensureGoal) explain(e *Error) {
	e.Goal = unnamedState
	g.objectHistory.explain(e)
}

// ensureListGoal implements EnsureObjectList.
type ensureListGoal struct {
	*negative
	// current counts the judgements that may end the period, and evidence those that may break it.
	current, evidence *listGoal
	gap               error
}

func ensureListCount(ctx context.Context, c *call, period time.Duration, count Count) error {
	if err := cmp.Or(validatePeriod(period), count.validate()); err != nil {
		return err
	}
	w := newWait(ctx, c, period)
	return w.run(ctx, newEnsureListGoal(w, count))
}

func newEnsureListGoal(w *wait, count Count) *ensureListGoal {
	trustsEmpty := func(j verdict.Judgement) bool { return j.Holds() || count.limitsMatches() }
	return &ensureListGoal{negative: newNegative(w.call, w.call.checks, trustsEmpty), current: newListGoal(w, count), evidence: newListGoal(w, count)}
}

func (g *ensureListGoal) apply(change stream.Change, f finding) error {
	switch {
	case change.Type == stream.Gap:
		g.gap = change.Err
	case change.Type == stream.Deleted && f.suspect && g.current.count.limitsMatches():
		return errorLike(ErrGap, "cannot tell whether it held: %s matched but for a stale status, and was gone before a current one followed",
			qualifiedName(change.Obj.GetNamespace(), change.Obj.GetName()))
	}
	if f.suspect && f.Outcome == verdict.Pending && g.current.count.limitsMatches() {
		f.Judgement = undecided(verdict.Doubt{Kind: verdict.StaleStatus, Text: "it has matched, and its status is still stale"}).Judgement
	}
	return cmp.Or(g.current.apply(change, f), g.evidence.apply(change, finding{Judgement: f.evidence}))
}

func (g *ensureListGoal) assess() (verdict.Outcome, error) {
	switch outcome := g.current.outcome(); {
	case g.current.tracker.unserved:
		return verdict.Pending, nil
	case g.evidence.outcome() == verdict.Pending:
		return verdict.Pending, errorLike(ErrFailed, "the count does not hold")
	case g.gap != nil:
		return verdict.Pending, errorLike(ErrGap, "the selection may have changed while it could not be watched (%v)", g.gap)
	case outcome == verdict.Undecided && g.hasUnevaluable():
		return outcome, errUnevaluable
	default:
		return outcome, nil
	}
}

func (g *ensureListGoal) hasUnevaluable() bool {
	for _, m := range g.evidence.objects {
		if m.IsUndecidedBy(verdict.Unevaluable) {
			return true
		}
	}
	return false
}

func (g *ensureListGoal) nameMatches() string { return g.current.nameMatches() }

func (g *ensureListGoal) explain(e *Error) {
	if g.evidence.outcome() == verdict.Pending || g.hasUnevaluable() {
		g.evidence.explain(e)
	} else {
		g.current.explain(e)
	}
}
