package waiter

import (
	"sync"
	"sync/atomic"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// judgeWarily puts obj to the checks for a caller that could pass on a no, and so must not get one for want
// of a current status. asItStands is what the checks say if the status is taken at its word.
func judgeWarily(obj Object, checks []verdict.Check) (wary verdict.Judgement, asItStands func() verdict.Judgement) {
	checks = forNegative(checks)
	asItStands = sync.OnceValue(func() verdict.Judgement { return judgeAsItStands(obj, checks) })
	wary = verdict.Judge(obj, checks)
	if wary.Outcome == verdict.Undecided || wary.Outcome == verdict.Broken {
		return wary, asItStands
	}
	// A function that calls Check turns "cannot tell" into a plain answer, which then depends on the staleness
	// alone. This finds that out also if it has negated the answer, or given Check a copy.
	if doubt := status.Read(obj).StalePart(); doubt.Kind != verdict.NoDoubt && asItStands().Holds() != wary.Holds() {
		// A condition that compares whole objects is swayed by any mark.
		if verdict.Judge(status.MarkedForNothing(obj), checks).Holds() == asItStands().Holds() {
			return wary, func() verdict.Judgement { return wary }
		}
		if asItStands().IsUndecidedBy(verdict.Unevaluable) {
			return asItStands(), asItStands
		}
		return verdict.Only(doubt.Verdict()), asItStands
	}
	return wary, asItStands
}

// watchedByNegative holds, for each object that a negative is judging, where [Check] is to leave word of a condition
// that cannot tell. Check answers only no to that, and is given nothing but the object.
var watchedByNegative sync.Map

type undecidedVerdict = atomic.Pointer[verdict.Verdict]

// forNegative adapts checks to a caller that would pass on a no, as None and Never do.
func forNegative(checks []verdict.Check) []verdict.Check {
	adapted := verdict.ForNegative(checks)
	for i, check := range adapted {
		adapted[i] = func(obj object.Object) verdict.Verdict {
			word, isNested := watchedByNegative.LoadOrStore(obj, new(undecidedVerdict))
			if !isNested {
				defer watchedByNegative.Delete(obj)
			}
			v := check(obj)
			if hidden := word.(*undecidedVerdict).Load(); hidden != nil && v.Outcome == verdict.Pending {
				return *hidden
			}
			return v
		}
	}
	return adapted
}

// noteUndecided tells a negative that is judging value, if there is one.
func noteUndecided[T any](value T, v verdict.Verdict) {
	if obj, isObject := any(value).(Object); isObject {
		if word, isWatched := watchedByNegative.Load(obj); isWatched {
			word.(*undecidedVerdict).Store(&v)
		}
	}
}

// judgeAsItStands takes a stale or empty status at its word.
func judgeAsItStands(obj Object, checks []verdict.Check) verdict.Judgement {
	return verdict.Judge(status.AsItStands(obj), checks)
}
