package checks

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
	"github.com/waiter-gen/waiter-gen/analysis/internal/try"
)

// AnyError reports a wait that passes when a read fails, whatever the error. It replaces
//
//	Eventually(func() error { return c.Get(ctx, key, w) }).ShouldNot(Succeed())
//
// with
//
//	Eventually(func() error { return c.Get(ctx, key, w) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
//
// and return err != nil with return apierrors.IsNotFound(err). Every path from the failed read must pass. There is
// a fix only if the read is a Get, is the function's only request, and fails the try when it succeeds.
var AnyError = newAnalyzer("anyerror", "report a wait that passes when a read fails with any error", anyError)

func anyError(p *pass) {
	for _, w := range p.Waits {
		if w.Library == poll.Retry {
			continue
		}
		for _, read := range w.Reads(p.Index) {
			if try.Suppose(p.Index, w, read.At, try.Refusal) != try.Passes {
				continue
			}
			// A wait that wants a List to fail is for a server to go away, or for rights to end. Any error may do for that.
			switch wantsError := try.Suppose(p.Index, w, read.At, try.Success) == try.Fails; {
			case !wantsError:
				p.report(read.At, nil, "the wait passes when this %s fails, as on a timeout or a 403; let its error fail the try", read.Verb)
			case read.Verb == kube.Get:
				p.report(read.At, wantNotFound(p, w, read), "any error of this Get counts as absence, so the wait passes on a timeout or a 403 "+
					"while the object exists; accept only apierrors.IsNotFound")
			}
			break
		}
	}
}

func wantNotFound(p *pass, w *poll.Wait, get *kube.Request) []analysis.SuggestedFix {
	if w.Request != nil {
		return matchNotFound(p, w.Last, w.Want)
	}
	// A getter may hide the cause of its error, and a named function may have other callers.
	_, isLiteral := ast.Unparen(w.Polled).(*ast.FuncLit)
	if requests := w.Requests(p.Index); !isLiteral || len(requests) != 1 || requests[0].At != get.At {
		return nil
	}
	isItsError := func(e ast.Expr) bool {
		if v := p.Var(e); v != nil && syntax.IsError(v.Type()) && w.Body.Declares(v) && len(p.Assigned(v)) == 1 {
			e = p.Assigned(v)[0]
		}
		return ast.Unparen(e) == get.At
	}
	// The verdict must be given in one place, by the last statement.
	if returns := syntax.All[*ast.ReturnStmt](w.Body.Body); len(returns) > 1 {
		return nil
	}
	switch last := w.Body.Body.List[len(w.Body.Body.List)-1].(type) {
	case *ast.ReturnStmt:
		if len(last.Results) == 0 {
			return nil
		}
		if test, ok := last.Results[0].(*ast.BinaryExpr); ok && isItsError(test.X) && p.Types[test.Y].IsNil() {
			return testNotFound(p, get.At.(*ast.CallExpr), test)
		}
		if len(last.Results) == 1 && isItsError(last.Results[0]) && syntax.IsError(p.TypeOf(last.Results[0])) {
			return matchNotFound(p, w.Last, w.Want)
		}
	case *ast.ExprStmt:
		if call, ok := last.X.(*ast.CallExpr); ok {
			if a := assertion.Containing(p.Index, call); a != nil && a.Want != nil && len(a.Args) == 1 && isItsError(a.Args[0]) {
				return matchNotFound(p, a.Last, a.Want)
			}
		}
	}
	return nil
}

// testNotFound rewrites err != nil, or err == nil.
func testNotFound(p *pass, near *ast.CallExpr, test *ast.BinaryExpr) []analysis.SuggestedFix {
	apierrors, edits, ok := p.PlaceOf(near).Import("apierrors", kube.Errors, "IsNotFound")
	if !ok {
		return nil
	}
	if test.Op == token.EQL {
		apierrors = "!" + apierrors
	}
	return fix("Accept only IsNotFound", append(edits, replace(test.Pos(), test.Pos(), apierrors+"IsNotFound("), replace(test.X.End(), test.End(), ")"))...)
}

// matchNotFound rewrites the end of a Gomega assertion that wants any error.
func matchNotFound(p *pass, last *ast.CallExpr, want *assertion.Matcher) []analysis.SuggestedFix {
	inline, isInline := want.Expr.(*ast.CallExpr)
	wantsError := want.Name == "HaveOccurred" && !want.Negated || (want.Name == "Succeed" || want.Name == "BeNil") && want.Negated
	if !isInline || !wantsError {
		return nil
	}
	// In old releases of Gomega, MatchError takes no function with a description.
	if matchError, ok := p.Callee(inline).Pkg().Scope().Lookup("MatchError").(*types.Func); !ok || !matchError.Signature().Variadic() {
		return nil
	}
	here := p.PlaceOf(last)
	gomega, hasGomega := here.Qualifier(assertion.Gomega, "MatchError")
	apierrors, edits, hasErrors := here.Import("apierrors", kube.Errors, "IsNotFound")
	if !hasGomega || !hasErrors {
		return nil
	}
	method, positive := ast.Unparen(last.Fun).(*ast.SelectorExpr).Sel, "To"
	if method.Name == "Should" || method.Name == "ShouldNot" {
		positive = "Should"
	}
	return fix("Accept only IsNotFound", append(edits,
		replace(method.Pos(), method.End(), positive),
		replace(want.Expr.Pos(), want.Expr.End(), gomega+"MatchError("+apierrors+`IsNotFound, "IsNotFound")`))...)
}
