package readiness

import (
	"cmp"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// unlessReconciling applies a rule, unless one of kstatus' two conventional conditions decides first.
func unlessReconciling(v status.View, otherwise builtinRule) verdict.Verdict {
	if c := trueCondition(v, "Stalled"); c != nil {
		return because(v, verdict.Failed, c, "")
	}
	if c := trueCondition(v, "Reconciling"); c != nil {
		return because(v, verdict.Pending, c, "")
	}
	return otherwise(v)
}

// general is the rule for a kind that has no other. It passes only on one of three conventional
// conditions. Other conditions can hold it up, but never make it pass.
func general(v status.View) verdict.Verdict {
	names := []string{"Ready", "Available", "Succeeded"}
	first := slices.IndexFunc(names, func(name string) bool { return v.Condition(name) != nil })
	if first < 0 {
		return lacks(v, names[0], "it has no Ready, Available or Succeeded condition")
	}
	if result := require(v, names[first]); !result.Holds() {
		return result
	}
	// These say whether the latest spec was applied. Ready may go on describing the one before.
	for _, name := range []string{"Synced", "Reconciled"} {
		if v.Condition(name) == nil {
			continue
		}
		if result := require(v, name); !result.Holds() {
			return result
		}
	}
	// Available often stays True throughout a rollout, on the strength of the old replicas.
	if c := unfinishedRollout(v); c != nil && names[first] == "Available" {
		return because(v, verdict.Pending, c, "")
	}
	return verdict.Yes()
}

var (
	// Some APIs follow the Deployment, whose Progressing stays True after a rollout, and is False when one is given up.
	rolloutComplete = regexp.MustCompile(`^(New\w+Available|(Rollout|Deployment|Reconcile|Reconciliation)?(Complete|Completed|Succeeded|Success|Successful))$`)
	rolloutAborted  = regexp.MustCompile(`DeadlineExceeded|TimedOut|Timeout|Abort|Cancel|Failed|Failure|Error`)
	// A reason such as NoErrors says the opposite of the word that it holds.
	denial = regexp.MustCompile(`^(No|Not|Without)[A-Z]`)
)

// unfinishedRollout returns a condition which says that a rollout is degraded, under way or aborted, or nil.
func unfinishedRollout(v status.View) *metav1.Condition {
	if c := cmp.Or(trueCondition(v, "Degraded"), trueCondition(v, "ReplicaFailure"), trueCondition(v, "RollingOut"), trueCondition(v, "InvalidSpec")); c != nil {
		return c
	}
	switch c := v.Condition("Progressing"); {
	case c == nil:
		return nil
	case c.Status == metav1.ConditionTrue && !rolloutComplete.MatchString(c.Reason):
		return c
	case c.Status != metav1.ConditionTrue && rolloutAborted.MatchString(c.Reason) && !denial.MatchString(c.Reason):
		return c
	default:
		return nil
	}
}
