package checks

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"time"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/ours"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// Nanoseconds reports a number without a unit where a wait takes a time.Duration:
//
//	await.Widget(w).Within(5)
//	waiter.Options{Timeout: 5}
//
// Eventually(f, 5) means seconds, so such a number is easily carried over. It must be a constant, above zero and
// below a millisecond. Of other libraries only the timeouts are checked, since a short interval does no harm.
var Nanoseconds = newAnalyzer("nanoseconds", "report a wait's duration that has no unit, and so is in nanoseconds", nanoseconds)

func nanoseconds(p *pass) {
	for cur := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.KeyValueExpr)(nil), (*ast.AssignStmt)(nil)) {
		switch n := cur.Node().(type) {
		case *ast.CallExpr:
			fn := p.Callee(n)
			for i, arg := range n.Args {
				if fn != nil && i < fn.Signature().Params().Len() && isBare(p, arg) && timesWait(fn, fn.Signature().Params().At(i)) {
					reportBare(p, arg)
				}
			}
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok && isOption(p.Uses[key]) && isBare(p, n.Value) {
				reportBare(p, n.Value)
			}
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				if field, ok := n.Lhs[i].(*ast.SelectorExpr); ok && n.Tok == token.ASSIGN && isOption(p.Uses[field.Sel]) && isBare(p, value) {
					reportBare(p, value)
				}
			}
		}
	}
}

func reportBare(p *pass, duration ast.Expr) {
	p.report(duration, nil, "this duration has no unit, so it is %[1]s ns; give it one, as in %[1]s * time.Second", p.Types[p.Resolve(duration)].Value)
}

func timesWait(fn *types.Func, param *types.Var) bool {
	switch {
	case syntax.Under(fn, assertion.Gomega):
		return slices.Contains([]string{"WithTimeout", "Within", "SetDefaultEventuallyTimeout", "SetDefaultConsistentlyDuration"}, fn.Name())
	case syntax.Under(fn, assertion.Assert, assertion.Require):
		return param.Name() == "waitFor"
	case syntax.Is(fn, poll.WaitPackage):
		return param.Name() == "timeout"
	}
	return ours.IsHelper(fn) && syntax.IsType(param.Type(), "time", "Duration")
}

func isOption(obj types.Object) bool {
	field, ok := obj.(*types.Var)
	return ok && field.IsField() && field.Pkg().Path() == ours.Runtime
}

// isBare reports whether an expression is a very short Duration, whose author did not say time.Nanosecond or the like.
func isBare(p *pass, e ast.Expr) bool {
	if !syntax.IsType(p.TypeOf(e), "time", "Duration") {
		return false
	}
	// A variable that is set once, as by timeout := time.Duration(5), is as good as a constant, unless a flag points to it.
	if v := p.Var(e); v != nil && slices.ContainsFunc(p.UsesOf(v), func(use inspector.Cursor) bool { return use.ParentEdgeKind() == edge.UnaryExpr_X }) {
		return false
	}
	e = p.Resolve(e)
	value := p.Types[e].Value
	if value == nil {
		return false
	}
	n, _ := constant.Int64Val(constant.ToInt(value))
	return 0 < n && time.Duration(n) < time.Millisecond && !hasUnit(p, e)
}

// hasUnit takes a Duration constant of another package to have one.
func hasUnit(p *pass, e ast.Expr) bool {
	return e == nil || syntax.Any(e, func(id *ast.Ident) bool {
		c, ok := p.Uses[id].(*types.Const)
		return ok && syntax.IsType(c.Type(), "time", "Duration") && slices.ContainsFunc(p.Assigned(c), func(value ast.Expr) bool { return hasUnit(p, value) })
	})
}
