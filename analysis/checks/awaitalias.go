package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/ours"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// AwaitAlias reports a condition or a change that takes the handle's variable for an earlier version of its argument:
//
//	await.Widget(w).Update(ctx, func(latest *Widget) { latest.Spec = w.Spec })
//	await.Widget(w).Until(ctx, func(latest *Widget) (bool, error) { return latest.UID != w.UID, nil })
//
// Await has overwritten w by then. The same field of both must be compared or copied: latest.Status.Size ==
// w.Spec.Size is sound. Patch is left alone, since its function gets a copy and the variable waits for the return.
var AwaitAlias = newAnalyzer("awaitalias", "report a condition or change that compares Await's variable with itself", awaitAlias)

func awaitAlias(p *pass) {
	for _, call := range p.calls() {
		fn := p.Callee(call)
		if !ours.IsAwaitMethod(fn) || strings.HasPrefix(fn.Name(), "Patch") {
			continue
		}
		v := ours.Variable(p.Index, call)
		if v == nil {
			continue
		}
		const aliased = "Await overwrites %[1]s with the latest version first, so this %[2]s itself; save what you need of %[1]s before the call"
		for _, arg := range call.Args {
			arg = p.Resolve(arg)
			if fn.Name() == "ShouldMatch" && equalsVariable(p, arg, v) {
				p.report(arg, nil, aliased, v.Name(), "compares the object with")
			}
			for _, literal := range syntax.All[*ast.FuncLit](arg) {
				params := p.Params(&syntax.Func{Type: literal.Type, Body: literal.Body})
				if len(params) == 0 || !kube.IsObject(params[len(params)-1].Type()) {
					continue
				}
				for n := range ast.Preorder(literal.Body) {
					if left, right, does := operands(p, n); haveSameField(p, left, right, params[len(params)-1], v) {
						p.report(n, nil, aliased, v.Name(), does)
					}
				}
			}
		}
	}
}

// equalsVariable reports whether a matcher is such as Equal(w), which keeps the pointer.
func equalsVariable(p *pass, matcher ast.Expr, v *types.Var) bool {
	return syntax.Any(matcher, func(call *ast.CallExpr) bool {
		return syntax.Is(p.Callee(call), assertion.Gomega, "Equal", "BeEquivalentTo", "BeComparableTo") &&
			p.Pointee(call.Args[0]) == v && syntax.IsPointer(p.TypeOf(call.Args[0]))
	})
}

// operands returns the two sides of a comparison or a copy, and says which it is.
func operands(p *pass, n ast.Node) (left, right []ast.Expr, does string) {
	const compares, copies = "compares a value with", "copies a value onto"
	switch n := n.(type) {
	case *ast.AssignStmt:
		if n.Tok == token.ASSIGN {
			return n.Lhs, n.Rhs, copies
		}
	case *ast.BinaryExpr:
		if n.Op.Precedence() == token.EQL.Precedence() {
			return []ast.Expr{withoutOffset(p, n.X)}, []ast.Expr{withoutOffset(p, n.Y)}, compares
		}
	case *ast.CallExpr:
		fn, receiver := p.Callee(n), syntax.Receiver(n)
		switch a := assertion.StartingAt(p.Index, n); {
		case a != nil && a.Want != nil && len(a.Args) > 0 && a.Testify:
			return a.Args[:1], a.Args[1:min(2, len(a.Args))], compares
		case a != nil && a.Want != nil && len(a.Args) > 0:
			return a.Args[:1], a.Want.Args, compares
		case fn == nil:
		case fn.Name() == "DeepCopyInto" && receiver != nil:
			return []ast.Expr{receiver}, n.Args, copies
		case strings.HasPrefix(fn.Name(), "Set") && kube.IsObject(p.TypeOf(receiver)):
			return []ast.Expr{n.Fun}, n.Args, copies
		case slices.Contains([]string{"Equal", "DeepEqual", "Diff", "Cmp", "Before", "After"}, fn.Name()):
			all := append([]ast.Expr{receiver}, n.Args...)
			return all, all, compares
		}
	}
	return nil, nil, ""
}

// withoutOffset returns the a of a + 1.
func withoutOffset(p *pass, e ast.Expr) ast.Expr {
	if sum, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && (sum.Op == token.ADD || sum.Op == token.SUB) && p.Types[sum.Y].Value != nil {
		return sum.X
	}
	return e
}

func haveSameField(p *pass, left, right []ast.Expr, param, v *types.Var) bool {
	for _, l := range left {
		for _, r := range right {
			a, pathOfA := fieldOf(p, l)
			b, pathOfB := fieldOf(p, r)
			if pathOfA == pathOfB && (a == param && isSameObject(p, b, v) || b == param && isSameObject(p, a, v)) {
				return true
			}
		}
	}
	return false
}

// isSameObject also sees through before := w, which copies only the pointer.
func isSameObject(p *pass, other, v *types.Var) bool {
	if other == nil || other == v {
		return other == v
	}
	values := p.Assigned(other)
	return syntax.IsPointer(other.Type()) && len(values) == 1 && p.Pointee(values[0]) == v && len(p.Assigned(v)) <= 1
}

// fieldOf returns the variable that an expression starts from, and the field that it names.
// w.ObjectMeta.Labels, w.GetLabels() and maps.Clone(w.Labels) all give ".Labels".
func fieldOf(p *pass, e ast.Expr) (*types.Var, string) {
	below := func(e ast.Expr, step string) (*types.Var, string) {
		v, path := fieldOf(p, e)
		return v, strings.TrimSuffix(path, ".ObjectMeta") + step
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		return fieldOf(p, e.X)
	case *ast.TypeAssertExpr:
		return fieldOf(p, e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return fieldOf(p, e.X)
		}
	case *ast.IndexExpr:
		return below(e.X, "["+types.ExprString(e.Index)+"]")
	case *ast.SelectorExpr:
		if p.Named(e) == nil {
			return below(e.X, "."+e.Sel.Name)
		}
		return below(e.X, "."+strings.TrimPrefix(strings.TrimPrefix(e.Sel.Name, "Get"), "Set"))
	case *ast.CallExpr:
		switch fn := p.Callee(e); {
		case p.Builtin(e) == "len":
			return below(e.Args[0], " length")
		case syntax.Is(fn, "maps", "Clone"), syntax.Is(fn, "slices", "Clone"):
			return fieldOf(p, e.Args[0])
		case syntax.IsMethod(fn) && fn.Name() == "DeepCopy":
			return fieldOf(p, syntax.Receiver(e))
		case syntax.IsMethod(fn) && isAccessor(fn):
			return fieldOf(p, e.Fun)
		}
	}
	return p.Var(e), ""
}
