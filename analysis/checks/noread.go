package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/ours"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// NoRead reports a wait whose every try sees the same thing:
//
//	Eventually(w.Status.Phase).Should(Equal("Ready"))
//	Eventually(func() string { return w.Status.Phase }).Should(Equal("Ready"))
//
// A value must be one that cannot change, unlike a channel or a buffer. A function must call nothing that could
// read, and use no variable that another goroutine could write. The matcher must not read either.
var NoRead = newAnalyzer("noread", "report a wait that reads nothing again, so that every try sees the same", noRead)

func noRead(p *pass) {
	for _, w := range p.Waits {
		// Await refreshes its variable, and a retry is not a wait for a change.
		if w.Library == poll.Waiter || w.Library == poll.Retry || w.Want.Expr != nil && !isPureMatcher(p, w.Want.Expr) {
			continue
		}
		switch isFunc := syntax.IsFunc(p.TypeOf(w.Polled)); {
		case !isFunc && isFixed(p, w):
			p.report(w.Polled, nil, "this value is computed once, before the wait, so every try sees the same; "+
				"poll a function that computes it, or use Expect if there is nothing to wait for")
		case isFunc && readsNothing(p, w):
			p.report(w.Polled, nil, "this function reads nothing again, so every try sees the same; "+
				"get the object inside it, or assert once if there is nothing to wait for")
		}
	}
}

// isFixed reports whether a polled value stays as it is while the test waits.
func isFixed(p *pass, w *poll.Wait) bool {
	t := p.TypeOf(w.Polled)
	if isScalar(t) {
		return true
	}
	if call, ok := ast.Unparen(w.Polled).(*ast.CallExpr); ok {
		if items, ok := t.Underlying().(*types.Slice); ok {
			t = items.Elem()
		}
		if isScalar(t) || kube.IsObject(t) {
			return true
		}
		return isOfQuietObject(p, w, syntax.Receiver(call)) && isPure(p, call)
	}
	switch t.Underlying().(type) {
	case *types.Struct, *types.Slice: // It is copied, whoever writes to the object later.
		v := p.Base(w.Polled)
		return v != nil && kube.IsObject(v.Type())
	}
	return isOfQuietObject(p, w, w.Polled)
}

func isScalar(t types.Type) bool {
	_, isBasic := t.Underlying().(*types.Basic)
	return isBasic || syntax.IsError(t) || syntax.IsType(t, "k8s.io/apimachinery/pkg/types", "NamespacedName") && !syntax.IsPointer(t)
}

func isOfQuietObject(p *pass, w *poll.Wait, e ast.Expr) bool {
	v := p.Base(e)
	return v != nil && kube.IsObject(v.Type()) && isQuiet(p, w, v)
}

func readsNothing(p *pass, w *poll.Wait) bool {
	if method, ok := ast.Unparen(w.Polled).(*ast.SelectorExpr); ok { // Eventually(w.GetFinalizers)
		fn := p.Named(method)
		return fn != nil && isAccessor(fn) && isOfQuietObject(p, w, method.X)
	}
	if _, isLiteral := p.Resolve(w.Polled).(*ast.FuncLit); !isLiteral {
		return false
	}
	f, own, looks := w.Body, assertion.Own(p.Index, w.Body), false
	mayDiffer := syntax.Any(f.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			return !isPure(p, n)
		case *ast.UnaryExpr:
			return n.Op == token.ARROW
		case *ast.RangeStmt:
			return syntax.IsFunc(p.TypeOf(n.X))
		case *ast.IncDecStmt:
			return !f.Declares(p.Var(n.X))
		case *ast.AssignStmt:
			return n.Tok != token.DEFINE && slices.ContainsFunc(n.Lhs, func(target ast.Expr) bool { return !f.Declares(p.Var(target)) })
		case *ast.Ident:
			if v := p.Var(n); v != nil && v != own && !f.Declares(v) && !assertion.IsTest(v.Type()) {
				looks = true
				return f.HasParam(v) || !isScalar(v.Type()) && !kube.IsObject(v.Type()) || !isQuiet(p, w, v)
			}
		}
		return false
	})
	// A function of constants alone is a test of waiting itself.
	return looks && !mayDiffer
}

// isQuiet reports whether only the waiting goroutine can get at a variable.
func isQuiet(p *pass, w *poll.Wait, v *types.Var) bool {
	if v.Pkg() != p.analysis.Pkg || v.Exported() && v.Kind() == types.PackageVar {
		return false
	}
	for _, value := range p.Assigned(v) {
		// It may point to what another variable does.
		if value != nil && !isScalar(v.Type()) && p.Base(value) != nil {
			return false
		}
	}
	for _, use := range p.UsesOf(v) {
		if isHandedOn(p, use) {
			return false
		}
		for around := range use.Enclosing((*ast.GoStmt)(nil), (*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)) {
			if n := around.Node(); n.Pos() <= v.Pos() && v.Pos() < n.End() {
				break
			}
			if !runsInTurn(p, w, around) {
				return false
			}
		}
	}
	return true
}

// isHandedOn reports whether a mention gives a pointer to the variable, or to a part of it, to code that may keep it.
func isHandedOn(p *pass, use inspector.Cursor) bool {
	for use.ParentEdgeKind() == edge.SelectorExpr_X && p.Named(use.Parent().Node().(ast.Expr)) == nil {
		use = use.Parent()
	}
	t := p.TypeOf(use.Node().(ast.Expr))
	if address, ok := use.Parent().Node().(*ast.UnaryExpr); ok && address.Op == token.AND {
		use = use.Parent()
	} else if !kube.IsObject(t) || !syntax.IsPointer(t) && !types.IsInterface(t) {
		return false
	}
	switch use.ParentEdgeKind() {
	case edge.CallExpr_Args:
		call := use.Parent().Node().(*ast.CallExpr)
		if helper := p.FuncOf(call.Fun); helper != nil {
			return syntax.Any(helper.Body, func(*ast.GoStmt) bool { return true })
		}
		isKnown := kube.RequestOf(p.Index, call) != nil || ours.IsHelper(p.Callee(call)) || assertion.StartingAt(p.Index, call) != nil || isPure(p, call)
		return !kube.IsObject(t) || !isKnown
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values, edge.KeyValueExpr_Value, edge.CompositeLit_Elts, edge.SendStmt_Value:
		return true
	}
	return false
}

// runsInTurn reports whether a function never runs beside the wait: it is the test, a node of Ginkgo's, or a polled function.
func runsInTurn(p *pass, w *poll.Wait, function inspector.Cursor) bool {
	switch f := function.Node().(type) {
	case *ast.FuncDecl:
		return syntax.Within(w.Call, f)
	case *ast.FuncLit:
		call, _ := function.Parent().Node().(*ast.CallExpr)
		return p.Polling(f.Body) != nil || call != nil && syntax.Under(p.Callee(call), assertion.Ginkgo, "testing")
	}
	return false
}
