// Package assertion reads the assertions of Gomega and testify into one form.
package assertion

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/analysis/internal/ours"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// The import paths of the libraries.
const (
	Gomega  = "github.com/onsi/gomega"
	Ginkgo  = "github.com/onsi/ginkgo"
	Assert  = "github.com/stretchr/testify/assert"
	Require = "github.com/stretchr/testify/require"
)

// Assertion is a chain such as g.Expect(x).To(Succeed()), or a call such as require.NoError(t, err).
type Assertion struct {
	// First and Last are the ends of the chain.
	First, Last *ast.CallExpr
	// Name is that of the first call, without WithOffset or testify's final f.
	Name    string
	Testify bool
	// On is the g or the t that hears of a failure. It is nil for Gomega's global functions.
	On ast.Expr
	// Args are the first call's arguments, without an offset or a t.
	Args []ast.Expr
	// Want is nil if the chain does not end in a matcher.
	Want *Matcher
}

// Polls reports whether the assertion is a wait.
func (a *Assertion) Polls() bool {
	return slices.Contains([]string{"Eventually", "EventuallyWithT", "Consistently", "Never"}, a.Name)
}

// Link returns the call with this name in the chain, such as WithArguments, or nil.
func (a *Assertion) Link(x *syntax.Index, name string) *ast.CallExpr {
	for call := a.Last; call != a.First; call = syntax.Receiver(call).(*ast.CallExpr) {
		if x.Callee(call).Name() == name {
			return call
		}
	}
	return nil
}

// StartingAt returns the assertion whose first call this is, or nil.
func StartingAt(x *syntax.Index, call *ast.CallExpr) *Assertion {
	switch fn := x.Callee(call); {
	case syntax.Under(fn, Gomega):
		return gomega(x, call, fn)
	case syntax.Under(fn, Assert, Require):
		return testify(x, call, fn)
	}
	return nil
}

// Containing returns the assertion whose chain has this call, or nil.
func Containing(x *syntax.Index, call *ast.CallExpr) *Assertion {
	for ok := true; ok && syntax.Under(x.Callee(call), Gomega, Assert, Require); call, ok = syntax.Receiver(call).(*ast.CallExpr) {
		if a := StartingAt(x, call); a != nil {
			return a
		}
	}
	return nil
}

func gomega(x *syntax.Index, call *ast.CallExpr, fn *types.Func) *Assertion {
	name, hasOffset := strings.CutSuffix(fn.Name(), "WithOffset")
	if !slices.Contains([]string{"Expect", "Ω", "Eventually", "Consistently"}, name) {
		return nil
	}
	a := &Assertion{First: call, Last: call, Name: name, Args: call.Args}
	if hasOffset && len(a.Args) > 1 {
		a.Args = a.Args[1:]
	}
	if syntax.IsMethod(fn) {
		a.On = syntax.Receiver(call)
	}
	for next := x.Chained(call); next != nil && x.Callee(next) != nil; next = x.Chained(next) {
		a.Last = next
		switch x.Callee(next).Name() {
		case "To", "Should":
			a.Want = matcherOf(x, next.Args[0])
		case "NotTo", "ToNot", "ShouldNot":
			a.Want = Not(matcherOf(x, next.Args[0]))
		}
	}
	return a
}

func testify(x *syntax.Index, call *ast.CallExpr, fn *types.Func) *Assertion {
	a := &Assertion{First: call, Last: call, Name: strings.TrimSuffix(fn.Name(), "f"), Testify: true, Args: call.Args}
	switch sig := fn.Signature(); {
	case sig.Recv() != nil && syntax.IsType(sig.Recv().Type(), fn.Pkg().Path(), "Assertions"):
		a.On = syntax.Receiver(call)
	case sig.Recv() == nil && len(call.Args) > 1 && syntax.IsType(sig.Params().At(0).Type(), fn.Pkg().Path(), "TestingT"):
		a.On, a.Args = call.Args[0], call.Args[1:]
	default:
		return nil
	}
	a.Want = testifyMatcher(a)
	return a
}

// IsGomega reports whether a type is a g: Gomega's interface, or an implementation such as *WithT.
func IsGomega(t types.Type) bool {
	if t == nil {
		return false
	}
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, "Expect")
	fn, _ := obj.(*types.Func)
	return syntax.Under(fn, Gomega)
}

// IsCollector reports whether a type is a t that collects the failures of one try.
func IsCollector(t types.Type) bool {
	return syntax.IsType(t, Assert, "CollectT") || syntax.IsType(t, ours.Runtime, "TestingT")
}

// IsTest reports whether a type is the t of a test.
func IsTest(t types.Type) bool { return syntax.IsType(t, "testing", "T", "B", "TB") }

// Own returns the parameter through which a function's assertions are to fail, or nil.
func Own(x *syntax.Index, f *syntax.Func) *types.Var {
	if params := x.Params(f); len(params) > 0 && (IsGomega(params[0].Type()) || IsCollector(params[0].Type())) {
		return params[0]
	}
	return nil
}

// Logs reports whether a call only prints, or marks a helper or a step.
func Logs(x *syntax.Index, call *ast.CallExpr) bool {
	fn := x.Callee(call)
	switch {
	case fn == nil || strings.HasPrefix(fn.Name(), "Fatal") || strings.HasPrefix(fn.Name(), "Panic"):
		return false
	case syntax.Under(fn, "fmt"):
		return strings.HasPrefix(fn.Name(), "Print") || strings.HasPrefix(fn.Name(), "Fprint")
	case syntax.Under(fn, "testing", Ginkgo):
		return slices.Contains([]string{"Log", "Logf", "Helper", "GinkgoHelper", "Print", "Printf", "Println"}, fn.Name()) ||
			fn.Name() == "By" && len(call.Args) == 1
	}
	return syntax.Under(fn, "log", "k8s.io/klog", "github.com/go-logr/logr", "go.uber.org/zap")
}
