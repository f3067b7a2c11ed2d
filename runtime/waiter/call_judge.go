package waiter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// judge puts one version of an object to the checks, as the call's options direct.
func (c *call) judge(obj Object, checks []verdict.Check) verdict.Judgement {
	switch doubt := c.tooOld(obj); {
	case doubt.Kind != verdict.NoDoubt:
		return verdict.Only(doubt.Verdict())
	case c.options.IgnoreGeneration:
		return judgeAsItStands(obj, checks)
	default:
		return verdict.Judge(obj, checks)
	}
}

func (c *call) tooOld(obj Object) verdict.Doubt {
	if obj.GetGeneration() >= c.options.MinGeneration {
		return verdict.Doubt{}
	}
	return olderCopy("generation", obj.GetGeneration(), c.options.MinGeneration)
}

func olderCopy[V int64 | string](field string, has, least V) verdict.Doubt {
	return verdict.Doubt{Kind: verdict.StaleStatus, Text: fmt.Sprintf("this copy has %s %v, want at least %v", field, has, least)}
}

// judges reports whether the change carries an object that the conditions are to see.
func (c *call) judges(change stream.Change) bool {
	return change.Obj != nil && (change.Type != stream.Deleted || c.options.TolerateDelete)
}

// judgeChange is how a call judges that is no negative.
func (c *call) judgeChange(change stream.Change) finding {
	if !c.judges(change) {
		return finding{}
	}
	return finding{Judgement: c.judge(change.Obj, c.checks)}
}

// judgedChange is a change with what the conditions made of its object, if it has one.
type judgedChange struct {
	stream.Change
	finding
}

// runJudged runs the stream, and yields each change with what judge makes of it. That runs on this
// goroutine, under no lock.
func (t *tracker) runJudged(ctx context.Context, judge func(stream.Change) finding, yield func(judgedChange) bool) error {
	clock := graceClock{grace: t.call.options.FailureGrace, stream: t.stream, failing: map[types.NamespacedName]*gracedFailure{}}
	defer clock.stop()
	var changes []judgedChange
	err := t.stream.Run(ctx, func(change stream.Change) bool {
		if ctx.Err() != nil {
			return false // Stop partway through a list, which a slow condition would make long.
		}
		changes = clock.appendChange(changes[:0], judgedChange{change, judge(change)})
		return !slices.ContainsFunc(changes, func(change judgedChange) bool { return !yield(change) })
	})
	return cmp.Or(err, ctx.Err())
}
