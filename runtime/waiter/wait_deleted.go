package waiter

import (
	"cmp"
	"context"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// deletionGoal implements WaitForObjectDeleted.
type deletionGoal struct {
	objectHistory
	// needsFreeName says that it is not enough for another object to take the name.
	needsFreeName bool
}

func waitForDeleted(ctx context.Context, c *call) error {
	w := newWait(ctx, c, 0)
	return w.run(ctx, &deletionGoal{objectHistory: objectHistory{tracker: &w.tracker}})
}

func (*deletionGoal) judge(stream.Change) finding { return finding{} }

func (g *deletionGoal) apply(change stream.Change, _ finding) error {
	uid := g.tracker.call.options.UID
	switch {
	case change.Obj == nil:
		return nil
	case uid != "" && change.Obj.GetUID() != uid:
		return nil // Another object of that name.
	case change.Type == stream.Deleted && g.needsFreeName:
		return g.record(change, verdict.Judgement{})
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
	e.awaitsDeletion = true
	g.objectHistory.explain(e)
}

// absenceGoal implements StaysGone.
type absenceGoal struct {
	objectHistory
	gap error
}

func (*absenceGoal) judge(stream.Change) finding { return finding{} }

func (g *absenceGoal) apply(change stream.Change, _ finding) error {
	switch {
	case change.Type == stream.Gap:
		g.gap = change.Err
	case change.Obj != nil && g.tracker.listed:
		return cmp.Or(g.record(change, verdict.Judgement{}), errorLike(ErrFailed, "it was created"))
	case change.Obj != nil:
		return cmp.Or(g.record(change, verdict.Judgement{}), errorLike(ErrFailed, "it exists"))
	}
	return nil
}

func (g *absenceGoal) assess() (verdict.Outcome, error) {
	if g.gap != nil {
		return verdict.Pending, errorLike(ErrGap, "one may have come and gone while it could not be watched (%v)", g.gap)
	}
	return verdict.Holds, nil
}

func (g *absenceGoal) explain(e *Error) {
	e.Goal = "absent"
	e.awaitsDeletion = true
	g.objectHistory.explain(e)
}
