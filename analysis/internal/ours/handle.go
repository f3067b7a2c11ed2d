package ours

import (
	"go/ast"
	"go/types"

	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// Variable returns the w of a call such as await.Widget(w).With(options).Until(…), which the call overwrites.
// It is nil if the handle has none, as that of await.WidgetAt(key), or if it cannot be found.
func Variable(x *syntax.Index, call *ast.CallExpr) *types.Var {
	isStored := false
	for seen := map[*ast.CallExpr]bool{}; !seen[call] && IsAwaitMethod(x.Callee(call)); {
		seen[call] = true
		receiver := syntax.Receiver(call)
		if IsAwait(x.Callee(call).Signature().Recv().Type()) {
			if len(call.Args) == 0 || !IsHandle(x.TypeOf(call)) || !kube.IsObject(x.TypeOf(call.Args[0])) {
				return nil
			}
			// A handle that was made earlier may hold what the variable pointed to then.
			if v := x.Pointee(call.Args[0]); v != nil && (!isStored || len(x.Assigned(v)) <= 1) {
				return v
			}
			return nil
		}
		isStored = isStored || x.Var(receiver) != nil
		if earlier, ok := x.Resolve(receiver).(*ast.CallExpr); ok {
			call = earlier
		}
	}
	return nil
}
