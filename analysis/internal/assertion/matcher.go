package assertion

import (
	"go/ast"
	"strings"

	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// Matcher is what an assertion wants, in Gomega's words.
type Matcher struct {
	// Name is that of a function of package gomega, or "" for a matcher that is not understood.
	Name    string
	Args    []ast.Expr
	Negated bool
	// Expr is the matcher as written, if it is Gomega's kind.
	Expr ast.Expr
}

// Not returns the opposite of a matcher.
func Not(m *Matcher) *Matcher {
	opposite := *m
	opposite.Negated = !m.Negated
	return &opposite
}

func matcherOf(x *syntax.Index, e ast.Expr) *Matcher {
	m := &Matcher{Expr: e}
	call, ok := x.Resolve(e).(*ast.CallExpr)
	if !ok || !syntax.Is(x.Callee(call), Gomega) {
		return m
	}
	m.Name, m.Args = strings.TrimSuffix(x.Callee(call).Name(), "Because"), call.Args
	if m.Name == "Not" {
		if inner, ok := ast.Unparen(call.Args[0]).(*ast.CallExpr); ok {
			m = Not(matcherOf(x, inner))
			m.Expr = e
		}
	}
	return m
}

var testifyNames = map[string]string{
	"NoError": "Succeed", "Error": "HaveOccurred", "Nil": "BeNil", "True": "BeTrue", "False": "BeFalse",
	"Empty": "BeEmpty", "Zero": "BeZero", "Len": "HaveLen", "Equal": "Equal", "EqualValues": "Equal",
	"Contains": "ContainElement", "Eventually": "BeTrue", "Never": "BeFalse", "EventuallyWithT": "Succeed",
}

// testifyMatcher also puts the actual value first among the arguments, where Gomega has it.
func testifyMatcher(a *Assertion) *Matcher {
	name, negated := strings.CutPrefix(a.Name, "Not")
	m := &Matcher{Name: testifyNames[name], Negated: negated}
	if m.Name == "Equal" && len(a.Args) > 1 {
		a.Args = []ast.Expr{a.Args[1], a.Args[0]}
	}
	if len(a.Args) > 1 {
		m.Args = a.Args[1:2]
	}
	return m
}
