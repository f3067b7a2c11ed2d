package readiness

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// GeneratedTerm is a term as the first release's output gives it, with a field's test already made
// in Go. Later output gives the rule as text.
type GeneratedTerm struct {
	// ConditionType and Status are set for a condition, and the rest for a field.
	ConditionType, Status string
	Holds                 bool
	// Operand is a path with a leading dot, or a Go literal.
	Path, Operator, Operand string
}

// InGeneratedState is State.Judge for such terms.
func InGeneratedState(v status.View, when, failWhen []GeneratedTerm) verdict.Verdict {
	return judge(newScope(v), when, failWhen)
}

func (t GeneratedTerm) condition() conditionTest {
	return conditionTest{conditionType: t.ConditionType, status: metav1.ConditionStatus(t.Status)}
}

func (t GeneratedTerm) evaluate(in scope) finding {
	switch {
	case t.Path == "":
		return t.condition().evaluate(in)
	case isStatusPath(t.Path), isStatusPath(t.Operand):
		return finding{holds: t.Holds, staleness: in.Staleness()}
	default:
		return finding{holds: t.Holds}
	}
}

func isStatusPath(path string) bool { return path == ".status" || strings.HasPrefix(path, ".status.") }

func (t GeneratedTerm) explain(in scope, unmet bool) string {
	if t.Path == "" {
		return t.condition().explain(in, unmet)
	}
	term := rule.Term{Form: rule.Field, Operator: rule.Operator(t.Operator), Path: dottedPath(t.Path)}
	if strings.HasPrefix(t.Operand, ".") {
		term.Other = dottedPath(t.Operand)
	} else if text, err := strconv.Unquote(t.Operand); err == nil {
		term.Values = []rule.Word{{Text: text, Source: t.Operand}}
	} else {
		term.Values = []rule.Word{{Text: t.Operand, Source: t.Operand}}
	}
	return newFieldTest(&term, place{}).explain(in, unmet)
}

func dottedPath(text string) *rule.Path {
	path := &rule.Path{}
	for name := range strings.SplitSeq(strings.TrimPrefix(text, "."), ".") {
		path.Steps = append(path.Steps, rule.Step{Word: rule.Word{Text: name}})
	}
	return path
}
