package checks

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
	"github.com/waiter-gen/waiter-gen/analysis/internal/try"
)

// StaleUpdate reports an Update that is retried on a conflict, with the same resourceVersion each time:
//
//	Eventually(func() error { w.Spec.Size = 2; return c.Update(ctx, w) }).Should(Succeed())
//
// The object must be a variable from outside the function, and have come from the server. Nothing that the
// function does or calls may be able to refresh it.
var StaleUpdate = newAnalyzer("staleupdate", "report a retried Update with no Get, which never gets past a conflict", staleUpdate)

func staleUpdate(p *pass) {
	for _, w := range p.Waits {
		if w.Throughout || w.Library == poll.Waiter { // Await refreshes its variable.
			continue
		}
		for _, update := range w.Requests(p.Index) {
			if update.Verb != kube.Update {
				continue
			}
			v := p.Pointee(update.Object)
			if v == nil || !hasVersion(p, v, update) || w.Request == nil && mayRefresh(p, w.Body, v, update) {
				continue
			}
			// Every try sends the version that the first did.
			if try.Suppose(p.Index, w, update.At, try.Conflict) == try.Fails && try.Suppose(p.Index, w, update.At, try.Success) != try.Fails {
				p.report(update.At, nil, "every try sends the same resourceVersion of %s, so after one conflict all of them fail; "+
					"get %[1]s again inside the function, then change it", v.Name())
			}
		}
	}
}

// hasVersion reports whether an object may have a resourceVersion. Without one, an Update meets no conflict.
func hasVersion(p *pass, v *types.Var, update *kube.Request) bool {
	isFilled := false
	for _, use := range p.UsesOf(v) {
		for around := range use.Enclosing((*ast.AssignStmt)(nil), (*ast.ExprStmt)(nil)) {
			if stmt := around.Node(); !syntax.Within(update.At, stmt) && setsVersion(p, stmt, v) {
				return false
			}
			break
		}
		for around := range use.Enclosing((*ast.CallExpr)(nil)) {
			r := kube.RequestOf(p.Index, around.Node().(*ast.CallExpr))
			isFilled = isFilled || r != nil && r.At != update.At && r.Fills && p.Pointee(r.Object) == v
			break
		}
	}
	return isFilled || slices.ContainsFunc(p.Assigned(v), func(value ast.Expr) bool {
		call, ok := value.(*ast.CallExpr)
		if !ok {
			return value == nil && update.Fills // A parameter.
		}
		maker := p.FuncOf(call.Fun)
		return kube.RequestOf(p.Index, call) != nil || maker != nil && len(kube.RequestsIn(p.Index, maker.Body)) > 0
	})
}

func setsVersion(p *pass, stmt ast.Node, v *types.Var) bool {
	if assignment, ok := stmt.(*ast.AssignStmt); ok {
		return slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool {
			return p.Base(target) == v && syntax.HasName(target, "ResourceVersion")
		})
	}
	return syntax.HasName(stmt, "SetResourceVersion")
}

// mayRefresh reports whether a run of the function could leave another version in the variable.
func mayRefresh(p *pass, f *syntax.Func, v *types.Var, update *kube.Request) bool {
	if f.Declares(v) || syntax.HasName(f.Body, "ResourceVersion", "SetResourceVersion") {
		return true
	}
	for _, use := range p.UsesOf(v) {
		if !syntax.Within(use.Node(), f.Body) || syntax.Within(use.Node(), update.At) {
			continue
		}
		// Fields may be read and set. The object as a whole may go only to calls, which are examined below.
		if use.ParentEdgeKind() == edge.UnaryExpr_X {
			use = use.Parent()
		}
		field, _ := use.Parent().Node().(*ast.SelectorExpr)
		if field == nil && use.ParentEdgeKind() != edge.CallExpr_Args ||
			field != nil && field.Sel.Name == "ObjectMeta" && use.Parent().ParentEdgeKind() != edge.SelectorExpr_X {
			return true
		}
	}
	return syntax.Any(f.Body, func(call *ast.CallExpr) bool {
		if syntax.Within(call, update.At.(*ast.CallExpr).Fun) {
			return false // c.Status(), or clientset.CoreV1().Pods(ns)
		}
		if r := kube.RequestOf(p.Index, call); r != nil {
			// An answer may go into a variable of the try's own.
			return r.At != update.At && r.Fills && !f.Declares(p.Pointee(r.Object))
		}
		if helper := p.FuncOf(call.Fun); helper != nil {
			return !onlySetsFields(p, helper)
		}
		return !isPure(p, call) && !onlyEdits(p, call) && !syntax.IsContext(p.TypeOf(call))
	})
}

// onlySetsFields reports whether a function of the package neither reads, nor replaces an object or its version.
func onlySetsFields(p *pass, f *syntax.Func) bool {
	return !syntax.HasName(f.Body, "ObjectMeta", "ResourceVersion", "SetResourceVersion") && !syntax.Any(f.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			return slices.ContainsFunc(n.Lhs, func(target ast.Expr) bool { return kube.IsObject(p.TypeOf(target)) })
		case *ast.CallExpr:
			return !isPure(p, n) && !onlyEdits(p, n)
		}
		return false
	})
}

// onlyEdits reports whether a call is known to change an object in memory, or to make a part of one.
func onlyEdits(p *pass, call *ast.CallExpr) bool {
	fn := p.Callee(call)
	return p.Builtin(call) == "delete" || syntax.Is(fn, controllerUtil, "AddFinalizer", "RemoveFinalizer") ||
		syntax.Is(fn, apiMeta, "SetStatusCondition", "RemoveStatusCondition") || syntax.Is(fn, "time") ||
		syntax.Is(fn, "k8s.io/apimachinery/pkg/api/resource") || syntax.Under(fn, "k8s.io/client-go/kubernetes") && !syntax.ReturnsError(fn.Signature()) ||
		syntax.Under(fn, kube.MetaV1) && (strings.HasPrefix(fn.Name(), "Set") || fn.Name() == "Now" || fn.Name() == "NewTime")
}
