package readiness

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// conditionTest is a term such as Available, Paused!=True or Progressing=False(Aborted).
type conditionTest struct {
	conditionType string
	status        metav1.ConditionStatus
	reasons       []string
	negated       bool
	// isGuard says that the term is a negative one in when, such as Issuing!=True.
	isGuard bool
}

func newConditionTest(term *rule.Term, at place) *conditionTest {
	t := &conditionTest{conditionType: term.Type.Text, status: metav1.ConditionStatus(term.Status.Text), negated: term.Operator == rule.NotEqual}
	t.isGuard = t.negated && !at.inFailWhen
	for _, reason := range term.Reasons {
		t.reasons = append(t.reasons, reason.Text)
	}
	return t
}

// HasCondition holds if the status has that condition with that status and, if any are given, one of the reasons.
func HasCondition(v status.View, conditionType string, want metav1.ConditionStatus, reasons []string) verdict.Verdict {
	if isMetadata(v.Object) {
		return withoutStatus(v.Object)
	}
	return judge(newScope(v), []conditionTest{{conditionType: conditionType, status: want, reasons: reasons}}, nil)
}

func (t conditionTest) evaluate(in scope) finding {
	c := in.Condition(t.conditionType)
	// A status is read in its standard spelling, but a caller of HasCondition may ask for "true".
	matches := c != nil && strings.EqualFold(string(c.Status), string(t.status)) && (t.reasons == nil || slices.Contains(t.reasons, c.Reason))
	f := finding{holds: matches != t.negated, staleness: in.StalenessOf(t.conditionType)}
	// Many controllers write a condition such as Issuing only while it matters, and never restamp what is
	// left of it. One that raises no objection is therefore no staler than one that is absent.
	if t.isGuard && f.holds && f.staleness.Kind == verdict.StaleStatus {
		f.staleness = in.StalenessOfAbsence()
	}
	return f
}

func (t conditionTest) explain(in scope, unmet bool) string {
	found := t.conditionType + " is absent"
	if c := in.Condition(t.conditionType); c != nil {
		*in.explained = append(*in.explained, c.Type)
		found = status.Describe(c)
	}
	if !unmet {
		return found
	}
	want := string(t.status)
	if t.reasons != nil {
		want += " with reason " + strings.Join(t.reasons, " or ")
	}
	if t.negated {
		want = "anything but " + want
	}
	return found + ", want " + want
}
