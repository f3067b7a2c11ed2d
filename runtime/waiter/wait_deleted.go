package waiter

import (
	"context"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// deletionGoal implements WaitForObjectDeleted.
type deletionGoal struct{ objectHistory }

func waitForDeleted(ctx context.Context, c *call) error {
	w := newWait(ctx, c, 0)
	return w.run(ctx, &deletionGoal{objectHistory{tracker: &w.tracker}})
}

func (*deletionGoal) judge(stream.Change) finding { return finding{} }

func (g *deletionGoal) apply(change stream.Change, _ finding) error {
	uid := g.tracker.call.options.UID
	switch {
	case change.Obj == nil:
		return nil
	case uid != "" && change.Obj.GetUID() != uid:
		return nil // Another object of that name.
	case change.Type == stream.Deleted:
		return errMet
	case change.Obj.GetDeletionTimestamp() == nil:
		return g.record(change, unmetBecause("as last seen, its deletion has not been asked for"))
	default:
		return g.record(change, verdict.Judgement{})
	}
}

func (g *deletionGoal) assess() (verdict.Outcome, error) {
	if g.exists {
		return verdict.Pending, nil
	}
	return verdict.Holds, nil
}

func (g *deletionGoal) explain(e *Error) {
	e.Goal = "deleted"
	g.objectHistory.explain(e)
}
