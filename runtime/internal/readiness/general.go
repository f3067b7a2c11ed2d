package readiness

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// unlessReconciling applies a rule, unless one of kstatus' two conventional conditions decides first.
func unlessReconciling(v status.View, otherwise builtinRule) verdict.Verdict {
	if c := inAnyCase(v, "Stalled"); c != nil && c.Status == metav1.ConditionTrue {
		return because(v, verdict.Failed, c, "")
	}
	if c := inAnyCase(v, "Reconciling"); c != nil && c.Status == metav1.ConditionTrue {
		return because(v, verdict.Pending, c, "")
	}
	return otherwise(v)
}

// general is the rule for a kind that has no other. It passes only on one of three conventional
// conditions. Other conditions can hold it up, but never make it pass.
func general(v status.View) verdict.Verdict {
	summary := cmp.Or(inAnyCase(v, "Ready"), inAnyCase(v, "Available"), inAnyCase(v, "Succeeded"))
	if summary == nil {
		return lacks(v, "Ready", "it has no Ready, Available or Succeeded condition")
	}
	// The last two say whether the latest spec was applied. Ready may go on describing the one before.
	for _, c := range []*metav1.Condition{summary, inAnyCase(v, "Synced"), inAnyCase(v, "Reconciled")} {
		if c == nil {
			continue
		}
		if result := require(v, c.Type); !result.Holds() {
			return result
		}
	}
	// Available often stays True throughout a rollout, on the strength of the old replicas. Ready and
	// Succeeded sum up the whole object, so only a current report of trouble outweighs them.
	isAvailable := strings.EqualFold(summary.Type, "Available")
	for i := range v.Conditions {
		c := &v.Conditions[i]
		if reportsTrouble(c) && !v.IsStale(*c) || isAvailable && (reportsTrouble(c) || reportsRollout(c)) {
			return because(v, verdict.Pending, c, "")
		}
	}
	return verdict.Yes()
}

// inAnyCase finds a condition as kubectl wait does, though an exact match comes first.
func inAnyCase(v status.View, conditionType string) *metav1.Condition {
	if c := v.Condition(conditionType); c != nil {
		return c
	}
	if i := slices.IndexFunc(v.Conditions, func(c metav1.Condition) bool { return strings.EqualFold(c.Type, conditionType) }); i >= 0 {
		return &v.Conditions[i]
	}
	return nil
}

var (
	// Some APIs follow the Deployment, whose Progressing stays True after a rollout, and is False when one is given up.
	rolloutComplete = regexp.MustCompile(`^(New\w+Available|(Rollout|Deployment|Reconcile|Reconciliation)?(Complete|Completed|Succeeded|Success|Successful))$`)
	rolloutGivenUp  = regexp.MustCompile(`Exceeded|TimedOut|Timeout|Abort|Cancel|Failed|Failure|Error|Invalid|Misconfigur|Unsupported|` +
		`Blocked|Stalled|Stuck|Missing|NotFound|Insufficient|Unable|Cannot|Denied|Forbidden|Rejected`)
	// A reason such as NoErrors says the opposite of the word that it holds.
	denial = regexp.MustCompile(`^(No|Not|Without)[A-Z]`)
)

// reportsTrouble reports whether a condition says that the spec is not in effect.
func reportsTrouble(c *metav1.Condition) bool {
	switch strings.ToLower(c.Type) {
	case "invalidspec":
		return c.Status == metav1.ConditionTrue
	case "healthy", "asyncoperation", "lastasyncoperation": // The last two are Crossplane's, whose providers use any group.
		return c.Status == metav1.ConditionFalse
	case "progressing":
		isDenied := denial.MatchString(c.Reason) && !strings.HasPrefix(c.Reason, "NotFound")
		return c.Status != metav1.ConditionTrue && rolloutGivenUp.MatchString(c.Reason) && !isDenied
	default:
		return false
	}
}

// reportsRollout reports whether a condition says that a rollout is under way or degraded.
func reportsRollout(c *metav1.Condition) bool {
	switch strings.ToLower(c.Type) {
	case "degraded", "replicafailure", "rollingout":
		return c.Status == metav1.ConditionTrue
	case "progressing":
		return c.Status == metav1.ConditionTrue && !rolloutComplete.MatchString(c.Reason)
	default:
		return false
	}
}
