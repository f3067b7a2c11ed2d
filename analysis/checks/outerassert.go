package checks

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// OuterAssert reports an assertion in a polled function that fails the test, and not the try. It replaces
//
//	Eventually(func(g Gomega) { Expect(c.Get(ctx, key, w)).To(Succeed()) })
//
// with
//
//	Eventually(func(g Gomega) { g.Expect(c.Get(ctx, key, w)).To(Succeed()) })
//
// The function must have a g or a CollectT of its own, unless the flag "all" is set. One passing try must be
// enough: in Consistently the first failure is meant to end the test.
var OuterAssert = func() *analysis.Analyzer {
	var all bool
	a := newAnalyzer("outerassert", "report an assertion in a polled function that fails the test at the first try", func(p *pass) {
		outerAssert(p, all)
	})
	a.Flags.BoolVar(&all, "all", false, "also report functions that have no g or CollectT of their own")
	return a
}()

func outerAssert(p *pass, all bool) {
	for _, w := range p.Waits {
		if w.Body == nil || w.Throughout || w.Library == poll.Retry {
			continue
		}
		own := assertion.Own(p.Index, w.Body)
		if own == nil && !all {
			continue
		}
		for _, a := range assertionsOfTry(p, w.Body.Body) {
			if a.On != nil && comesFrom(p, w.Body, a.On) {
				continue
			}
			// It fails something that outlives the try.
			const outer = "this assertion does not belong to the polled function, so its first failure is final and is not retried; %s"
			switch {
			case own == nil:
				p.report(a.First, nil, outer, "return the result, or let the function take a Gomega or a CollectT and assert on that")
			case own.Name() == "" || own.Name() == "_":
				p.report(a.First, nil, outer, "name the function's first parameter, and assert on that")
			default:
				p.report(a.First, assertOn(p, a, own), outer, "assert on the function's own "+own.Name())
			}
		}
	}
}

// assertionsOfTry leaves out a nested wait, which does retry, and function literals that may run after the try.
func assertionsOfTry(p *pass, body *ast.BlockStmt) []*assertion.Assertion {
	var found []*assertion.Assertion
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.GoStmt:
			return false
		case *ast.CallExpr:
			if a := assertion.StartingAt(p.Index, n); a != nil && a.Want != nil && !a.Polls() {
				found = append(found, a)
			}
			runs := n.Fun
			if fn := p.Callee(n); syntax.Under(fn, assertion.Ginkgo) && fn.Name() == "By" {
				runs = n.Args[len(n.Args)-1]
			}
			if literal, ok := ast.Unparen(runs).(*ast.FuncLit); ok {
				found = append(found, assertionsOfTry(p, literal.Body)...)
			}
		}
		return true
	})
	return found
}

// comesFrom reports whether a g or a t may be the function's own, or be made from it.
func comesFrom(p *pass, f *syntax.Func, on ast.Expr) bool {
	values := []ast.Expr{p.Resolve(on)}
	if v := p.Base(on); v != nil {
		values = append(values, p.Assigned(v)...) // An outer variable may be given the function's own.
	}
	return slices.ContainsFunc(values, func(value ast.Expr) bool {
		return value != nil && syntax.Any(value, func(id *ast.Ident) bool { return f.HasParam(p.Var(id)) || f.Declares(p.Var(id)) })
	})
}

func assertOn(p *pass, a *assertion.Assertion, own *types.Var) []analysis.SuggestedFix {
	if p.PlaceOf(a.First).Lookup(own.Name()) != own || a.Testify == assertion.IsGomega(own.Type()) {
		return nil
	}
	message := "Assert on " + own.Name()
	switch outer := syntax.Receiver(a.First); {
	case a.On == nil && outer == nil: // a dot import
		return fix(message, replace(a.First.Pos(), a.First.Pos(), own.Name()+"."))
	case a.On == nil:
		return fix(message, replace(outer.Pos(), outer.End(), own.Name()))
	case a.Testify && a.On == outer, !staysInUse(p, p.Var(a.On)): // A suite's or an Assertions' method takes no t.
		return nil
	}
	return fix(message, replace(a.On.Pos(), a.On.End(), own.Name()))
}

// staysInUse reports whether a variable would still compile if no polled function mentioned it.
func staysInUse(p *pass, v *types.Var) bool {
	if v == nil || v.Kind() != types.LocalVar {
		return v != nil
	}
	for _, use := range p.UsesOf(v) {
		_, isAssigned := use.Parent().Node().(*ast.AssignStmt)
		if !isAssigned && !slices.ContainsFunc(p.Waits, func(w *poll.Wait) bool { return w.Body != nil && syntax.Within(use.Node(), w.Body.Body) }) {
			return true
		}
	}
	return false
}
