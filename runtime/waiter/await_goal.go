package waiter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/assertion"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// awaitGoal is any goal as Await has it. It keeps the caller's variable up to date, passes over copies from
// before the caller's own, follows a name through deletion, and asks a body of assertions too.
type awaitGoal struct {
	goal
	wait     *wait
	variable variable
	given    objectVersion
	// body is nil if there are only conditions.
	body *body

	// change is the one in hand. isDeleted says that no object has followed the last deletion.
	change    stream.Change
	isDeleted bool
}

// variable is the caller's object or list.
type variable interface {
	// note takes each change to an object. It is called before the conditions see that.
	note(change stream.Change)
	// show makes the variable the latest version, whatever a body has done to it.
	show()
}

// body is the assertions of Passes or KeepsPassing.
type body struct {
	run func(TestingT)
	// secret says that messages may quote a Secret's data.
	secret bool
	// failure is that of the last run, and notBefore is when the next may be.
	failure   *assertion.Failure
	notBefore time.Time
}

var errNilBody = errors.New("the body is nil; pass a function")

// run returns an error that starts with the last failed assertion, if there is a body.
func (g *awaitGoal) run(ctx context.Context) error {
	err := g.wait.run(ctx, g)
	// A body that has passed may have written the object, and then has a newer copy than the stream.
	if g.body == nil || err != nil {
		g.variable.show()
	}
	switch {
	case g.body == nil || err == nil:
		return err
	case g.body.failure == nil:
		return &formattedError{text: err.Error(), err: err}
	default:
		return &formattedError{text: text.Block(g.body.failure.Error()) + "\n\n" + err.Error(), err: err}
	}
}

func (g *awaitGoal) judge(change stream.Change) finding {
	if change.Obj == nil {
		return g.goal.judge(change)
	}
	if doubt := g.given.isAheadOf(change.Obj); doubt.Kind != verdict.NoDoubt && g.wait.call.judges(change) {
		return undecided(doubt)
	}
	if g.wait.call.judges(change) || !g.wait.call.helper.named {
		g.variable.note(change)
	}
	return g.goal.judge(change)
}

func (g *awaitGoal) apply(change stream.Change, f finding) error {
	g.change = change
	if change.Obj != nil {
		g.isDeleted = change.Type == stream.Deleted
	}
	err := g.goal.apply(change, f)
	if change.Type != stream.Deleted || g.wait.call.helper != stateWait {
		return err
	}
	if errors.Is(err, errMet) { // The deleted object meets the conditions.
		if outcome, stop := g.askBody(); stop != nil || outcome == verdict.Holds {
			return cmp.Or(stop, errMet)
		}
		err = deletion(change)
	}
	if errors.Is(err, ErrDeleted) && g.wait.call.options.UID == "" && !f.Outcome.IsFinal() {
		return nil
	}
	return err
}

func (g *awaitGoal) assess() (verdict.Outcome, error) {
	if outcome, err := g.goal.assess(); err != nil || outcome != verdict.Holds {
		return outcome, err
	}
	return g.askBody()
}

func (g *awaitGoal) askBody() (verdict.Outcome, error) {
	b, w := g.body, g.wait
	if b == nil {
		return verdict.Holds, nil
	}
	// A body may read other things too, and those are in the present. But a period must be sampled, even
	// while no watch is open.
	if g.change.Behind && (g.change.Type != stream.Tick || w.period == 0) {
		if w.call.helper.ensures {
			return verdict.Pending, errorLike(ErrGap, "cannot tell whether it held: the body could not keep up with the changes; "+
				"make it quicker, or raise Options.PollInterval, which is how far it may fall behind")
		}
		return verdict.Pending, nil
	}
	if !time.Now().Before(b.notBefore) {
		var failure *assertion.Failure
		w.unlocked(func() {
			g.variable.show()
			failure = runAssertions(b.run, b.secret)
		})
		if b.failure = failure; failure != nil && failure.TryAgain {
			b.notBefore = time.Now().Add(failure.After)
		}
	}
	switch failure, ensures := b.failure, w.call.helper.ensures; {
	case failure == nil:
		return verdict.Holds, nil
	case failure.Stop && failure.Successfully && ensures:
		return verdict.Holds, errMet
	case failure.Stop:
		return verdict.Broken, errorLike(ErrFailed, "told to stop trying")
	case !ensures:
		return verdict.Pending, nil
	case failure.TryAgain && !w.lasted:
		return verdict.Holds, nil
	case failure.TryAgain:
		return verdict.Pending, errorLike(ErrFailed, "the period ended while it was told to try again later")
	default:
		return verdict.Pending, errorLike(ErrFailed, "an assertion failed")
	}
}

func (g *awaitGoal) explain(e *Error) {
	g.goal.explain(e)
	if c := g.wait.call; c.helper == stateWait && e.Object != nil {
		if g.isDeleted && c.options.UID == "" {
			e.hint = cmp.Or(e.hint, "it was deleted, and no other has taken its name; the lines above describe its last version")
		}
		// Await has no WaitFor<Kind><State>, so a sole condition that is named like a state gives the goal.
		if unmet := e.Object.Unmet; len(c.checks) == 1 && len(unmet) == 1 && rule.IsStateName(unmet[0].Condition) {
			e.Goal = unmet[0].Condition
			if e.detailed(*e.Object).isFromMatcher {
				e.phrase = "does not satisfy the matcher " + e.Goal
			}
		}
	}
	if g.body != nil && g.body.failure != nil {
		v := verdictOf(g.body.failure)
		e.assertion = Unmet{Condition: v.Name, Reason: v.Reason}
		e.Goal = "passing the assertions"
		e.phrase = ""
		if list, ok := g.goal.(interface{ nameMatches() string }); ok {
			e.members = list.nameMatches()
		}
	}
}
