package readiness

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// InPhase holds if status.phase is one of those wanted.
func InPhase(v status.View, wanted ...string) verdict.Verdict {
	if isMetadata(v.Object) {
		return withoutStatus(v.Object)
	}
	if slices.Contains(wanted, v.Phase) {
		return holds(v)
	}
	return pending(v, "phase is %s, want %s", cmp.Or(v.Phase, "unset"), strings.Join(wanted, " or "))
}

func trueCondition(v status.View, name string) *metav1.Condition {
	if c := v.Condition(name); c != nil && c.Status == metav1.ConditionTrue {
		return c
	}
	return nil
}

// The functions below make the verdicts that rest on a status, and so turn Undecided when it is.

// require holds if the named condition is True.
func require(v status.View, name string) verdict.Verdict {
	switch c := v.Condition(name); {
	case c == nil:
		return lacks(v, name, "%s is absent, want True", name)
	case c.Status != metav1.ConditionTrue:
		return because(v, verdict.Pending, c, ", want True")
	default:
		return verdict.Yes().Unless(v.StalenessOf(c.Type))
	}
}

func because(v status.View, outcome verdict.Outcome, c *metav1.Condition, suffix string) verdict.Verdict {
	return verdict.Verdict{Outcome: outcome, Reason: status.Describe(c) + suffix, Conditions: []string{c.Type}}.Unless(v.StalenessOf(c.Type))
}

// lacks is pending for want of a condition.
func lacks(v status.View, conditionType, format string, args ...any) verdict.Verdict {
	return verdict.NotYet(format, args...).Unless(v.StalenessOf(conditionType))
}

func pending(v status.View, format string, args ...any) verdict.Verdict {
	return verdict.NotYet(format, args...).Unless(v.Staleness())
}

func holds(v status.View) verdict.Verdict { return verdict.Yes().Unless(v.Staleness()) }
