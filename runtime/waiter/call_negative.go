package waiter

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// finding is what the conditions made of one version of an object.
type finding struct {
	// Judgement rests only on a current status. Nothing else may pass a call.
	verdict.Judgement
	// evidence may break a call. Only a [negative] sets it.
	evidence verdict.Judgement
	// suspect says that the object has matched but for a stale status, and that no current one has followed.
	suspect bool
}

func undecided(doubt verdict.Doubt) finding {
	j := verdict.Only(doubt.Verdict())
	return finding{Judgement: j, evidence: j}
}

// negative judges the versions of objects, in order, for a call which promises that something does not
// happen: Ensure, and Never.
//
// A stale status is passed over only as old news. One that is written during the call is evidence, whatever
// generation it names. One from before the call decides nothing, and a change of the spec alone leaves the
// evidence as it was.
type negative struct {
	call   *call
	checks []verdict.Check
	// trustsEmpty says whether to accept what the conditions make of a status that nobody has written.
	trustsEmpty func(verdict.Judgement) bool
	latest      map[types.NamespacedName]judgedVersion
	listed      bool
}

type judgedVersion struct {
	obj Object
	finding
}

func newNegative(c *call, checks []verdict.Check, trustsEmpty func(verdict.Judgement) bool) *negative {
	return &negative{call: c, checks: checks, trustsEmpty: trustsEmpty, latest: map[types.NamespacedName]judgedVersion{}}
}

// judge takes every change of a stream. Of a deleted object, it says only whether that was a suspect.
func (n *negative) judge(change stream.Change) finding {
	switch change.Type {
	case stream.Added, stream.Modified:
		return n.judgeVersion(change.Obj, change.Type == stream.Added && change.Partial && n.listed)
	case stream.Deleted:
		return finding{suspect: n.forget(change.Obj)}
	default:
		n.listed = n.listed || change.Type == stream.Listed
		return finding{}
	}
}

func (n *negative) forget(obj Object) (wasSuspect bool) {
	key := object.Key(obj)
	defer delete(n.latest, key)
	return n.latest[key].suspect
}

// judgeVersion takes one version. appeared says that it is new since the last poll. (On a watch, a new object has no status yet.)
func (n *negative) judgeVersion(obj Object, appeared bool) finding {
	if doubt := n.call.tooOld(obj); doubt.Kind != verdict.NoDoubt {
		return undecided(doubt)
	}
	before := n.latest[object.Key(obj)]
	f := n.weigh(obj, before, appeared)
	n.latest[object.Key(obj)] = judgedVersion{obj, f}
	return f
}

func (n *negative) weigh(obj Object, before judgedVersion, appeared bool) finding {
	if n.call.options.IgnoreGeneration {
		j := judgeAsItStands(obj, forNegative(n.checks))
		return finding{Judgement: j, evidence: j}
	}
	wary, asItStands := judgeWarily(obj, n.checks)
	view := n.call.status(obj)
	if wary.Outcome != verdict.Undecided || wary.IsUndecidedBy(verdict.Unevaluable) {
		// A plain no on a stale status, as from Check, does not clear the object.
		return finding{Judgement: wary, evidence: wary, suspect: before.suspect && view.Staleness().Kind == verdict.StaleStatus}
	}
	plain := asItStands()
	isEmpty := wary.IsUndecidedBy(verdict.EmptyStatus)
	f := finding{Judgement: wary, evidence: wary, suspect: before.suspect || plain.Holds() || plain.Outcome == verdict.Undecided}
	switch {
	case isEmpty && !before.suspect && plain.Outcome != verdict.Undecided && n.trustsEmpty(plain):
		return finding{Judgement: plain, evidence: plain}
	case before.obj != nil && view.HasNewsSince(n.call.status(before.obj)), before.obj == nil && n.wasCreated(appeared, view):
		f.evidence = plain
	case before.obj != nil && before.evidence.Outcome != verdict.Undecided:
		f.evidence = before.evidence
	}
	return f
}

// wasCreated is false for an object that may only have entered the selection, with a status of any age.
func (n *negative) wasCreated(appeared bool, view status.View) bool {
	selector := n.call.selector
	return appeared && selector.Labels == "" && selector.Fields == "" && view.Staleness().Kind != verdict.EmptyStatus
}
