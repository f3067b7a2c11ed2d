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
}

func newConditionTest(term *rule.Term) *conditionTest {
	t := &conditionTest{conditionType: term.Type.Text, status: metav1.ConditionStatus(term.Status.Text), negated: term.Operator == rule.NotEqual}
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
	matches := c != nil && c.Status == t.status && (t.reasons == nil || slices.Contains(t.reasons, c.Reason))
	return finding{holds: matches != t.negated, staleness: in.StalenessOf(t.conditionType)}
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
