package checks

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
	"github.com/waiter-gen/waiter-gen/analysis/internal/try"
)

// CannotFail reports a wait for a Create to fail with any error:
//
//	Eventually(func() error { return c.Create(ctx, w) }).Should(HaveOccurred())
//
// If the server accepts the object, the second try fails because the first succeeded. The Create must be the
// function's only write, must be no dry run, and must be of the same object each time.
var CannotFail = newAnalyzer("cannotfail", "report a wait for any error from a Create, which a second try always gets", cannotFail)

func cannotFail(p *pass) {
	for _, w := range p.Waits {
		writes := slices.DeleteFunc(w.Requests(p.Index), (*kube.Request).Reads)
		if w.Throughout || w.Library == poll.Retry || len(writes) != 1 || writes[0].Verb != kube.Create {
			continue
		}
		create := writes[0]
		if try.Suppose(p.Index, w, create.At, try.Success) != try.Fails || try.Suppose(p.Index, w, create.At, try.Refusal) != try.Passes {
			continue
		}
		// The wait goes on after a success, and ends on any error.
		if !mayBeDryRun(p, create) && createsTheSame(p, w, create) {
			p.report(create.At, nil, "this wait cannot fail: if the Create succeeds, the next try gets an error for creating the object twice; "+
				"match the error that you expect, as with MatchError(ContainSubstring(…))")
		}
	}
}

func mayBeDryRun(p *pass, create *kube.Request) bool {
	isDry := func(client ast.Expr) bool {
		return client != nil && syntax.HasName(client, "NewDryRunClient", "DryRun")
	}
	if syntax.Any(create.At, func(id *ast.Ident) bool {
		v := p.Var(id)
		return isDry(id) || v != nil && slices.ContainsFunc(p.Assigned(v), isDry)
	}) {
		return true
	}
	return slices.ContainsFunc(create.Options, func(option ast.Expr) bool {
		_, isLiteral := ast.Unparen(option).(*ast.CompositeLit)
		return !isLiteral && !syntax.IsType(p.TypeOf(option), kube.Client, "FieldOwner", "FieldValidation")
	})
}

// createsTheSame reports whether the second try sends what the first has made impossible.
func createsTheSame(p *pass, w *poll.Wait, create *kube.Request) bool {
	if w.Body != nil && mayUndo(p, w.Body, create) {
		return false
	}
	v := p.Pointee(create.Object)
	if v != nil && (w.Body == nil || !w.Body.Declares(v)) {
		// controller-runtime leaves a resourceVersion in the variable, with which no Create succeeds.
		return create.Fills || !hasGeneratedName(p, v)
	}
	if w.Body == nil {
		return create.Fills
	}
	// Each try makes an object of its own, whose name must not vary.
	made := create.Object
	if v != nil {
		if made = p.Assigned(v)[0]; made == nil {
			return false
		}
	}
	return !syntax.HasName(made, "GenerateName") && !syntax.Any(made, func(e ast.Expr) bool {
		if call, ok := e.(*ast.CallExpr); ok {
			return !p.IsConversion(call) && !isPure(p, call)
		}
		part := p.Var(e)
		return part != nil && (w.Body.Declares(part) || hasGeneratedName(p, part))
	})
}

// mayUndo reports whether a function does anything beside the Create that could rename or remove the object.
func mayUndo(p *pass, f *syntax.Func, create *kube.Request) bool {
	v := p.Pointee(create.Object)
	if v != nil && f.Declares(v) && len(p.Assigned(v)) != 1 {
		return true
	}
	return syntax.Any(f.Body, func(n ast.Node) bool {
		if syntax.Within(n, create.At) {
			return false
		}
		switch n := n.(type) {
		case *ast.Ident:
			return v != nil && p.Uses[n] == v && !isOnlyConfigured(f, n)
		case *ast.IncDecStmt:
			return true
		case *ast.CallExpr:
			return !isPure(p, n)
		}
		return false
	})
}

// isOnlyConfigured reports whether a mention of an object is of its spec, or of something else that is not its identity.
func isOnlyConfigured(f *syntax.Func, mention *ast.Ident) bool {
	return syntax.Any(f.Body, func(field *ast.SelectorExpr) bool {
		return field.X == mention && slices.Contains([]string{"Spec", "Data", "Labels", "Annotations"}, field.Sel.Name)
	})
}

func hasGeneratedName(p *pass, v *types.Var) bool {
	generates := func(n ast.Node) bool { return syntax.HasName(n, "GenerateName", "SetGenerateName") }
	for _, use := range p.UsesOf(v) {
		for outer := use.Parent(); ; outer = outer.Parent() {
			selector, ok := outer.Node().(*ast.SelectorExpr)
			if !ok {
				break
			}
			if generates(selector) {
				return true
			}
		}
	}
	return kube.IsObject(v.Type()) && slices.ContainsFunc(p.Assigned(v), func(value ast.Expr) bool {
		if call, ok := value.(*ast.CallExpr); ok {
			maker := p.FuncOf(call.Fun)
			return maker == nil || generates(maker.Body)
		}
		return value == nil || generates(value)
	})
}
