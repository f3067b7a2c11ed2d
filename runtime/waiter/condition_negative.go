package waiter

import (
	"sync"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// judgeWarily puts obj to the checks for a caller that could pass on a no, and so must not get one for want
// of a current status. asItStands is what the checks say if the status is taken at its word.
func judgeWarily(obj Object, checks []verdict.Check) (wary verdict.Judgement, asItStands func() verdict.Judgement) {
	checks = verdict.ForNegative(checks)
	asItStands = sync.OnceValue(func() verdict.Judgement { return judgeAsItStands(obj, checks) })
	wary = verdict.Judge(obj, checks)
	if wary.Outcome == verdict.Undecided || wary.Outcome == verdict.Broken {
		return wary, asItStands
	}
	// A function that calls Check turns "cannot tell" into a plain answer, which then depends on the staleness alone.
	if doubt := status.Read(obj).StalePart(); doubt.Kind != verdict.NoDoubt && asItStands().Holds() != wary.Holds() {
		if asItStands().IsUndecidedBy(verdict.Unevaluable) {
			return asItStands(), asItStands
		}
		return verdict.Only(doubt.Verdict()), asItStands
	}
	return wary, asItStands
}

// judgeAsItStands takes a stale or empty status at its word.
func judgeAsItStands(obj Object, checks []verdict.Check) verdict.Judgement {
	return verdict.Judge(status.AsItStands(obj), checks)
}
