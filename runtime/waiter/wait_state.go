package waiter

import (
	"cmp"
	"context"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// stateGoal implements WaitForObjectState.
type stateGoal struct {
	objectHistory
	name string
}

func waitForState(ctx context.Context, c *call, state string) (Object, error) {
	w := newWait(ctx, c, c.options.StableFor)
	g := newStateGoal(w, state)
	err := w.run(ctx, g)
	return g.last.obj, err
}

func newStateGoal(w *wait, state string) *stateGoal {
	return &stateGoal{objectHistory: objectHistory{tracker: &w.tracker}, name: cmp.Or(state, unnamedState)}
}

func (g *stateGoal) judge(change stream.Change) finding { return g.tracker.call.judgeChange(change) }

func (g *stateGoal) apply(change stream.Change, f finding) error {
	options := &g.tracker.call.options
	if err := g.follow(change, f.Judgement); err != nil || change.Obj == nil {
		return err
	}
	switch {
	case f.Outcome.IsFinal():
		return finalError(f.Judgement)
	case change.Type != stream.Deleted:
		return nil
	case options.TolerateDelete && f.Holds() && options.StableFor == 0:
		return errMet
	case options.TolerateDelete && options.UID == "":
		return nil
	default:
		return deletion(change)
	}
}

func (g *stateGoal) assess() (verdict.Outcome, error) {
	if g.exists && g.last.Holds() {
		return verdict.Holds, nil
	}
	return verdict.Pending, nil
}

func (g *stateGoal) explain(e *Error) {
	e.Goal = g.name
	g.objectHistory.explain(e)
}
