package checks

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/ours"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
	"github.com/waiter-gen/waiter-gen/analysis/internal/try"
)

// EmptyList reports a wait that lists, and only loops over the items, so that it passes before there are any:
//
//	Eventually(func(g Gomega) {
//		g.Expect(c.List(ctx, &pods)).To(Succeed())
//		for _, pod := range pods.Items {
//			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
//		}
//	})
//
// The function must not ask for the list's length, or another object's status. The loop must demand something of
// each item: one that looks for an item that should be gone is right to pass on an empty list.
var EmptyList = newAnalyzer("emptylist", "report a wait that checks each item of a list, and passes if there are none", emptyList)

func emptyList(p *pass) {
	for _, w := range p.Waits {
		if w.Body == nil || w.Library == poll.Retry {
			continue
		}
		check := func(at ast.Node, loops []*ast.BlockStmt) {
			if slices.ContainsFunc(loops, func(loop *ast.BlockStmt) bool { return demands(p, loop) }) && !checksAnother(w, loops) {
				p.report(at, nil, "the wait only loops over the items of this list, so it passes while there are none; check the length too")
			}
		}
		if list := ours.Variable(p.Index, w.Call); list != nil && !syntax.HasMethods(list.Type(), "GetName") {
			check(w.Call, try.SkippedLoops(p.Index, w, nil, list))
		}
		for _, read := range w.Reads(p.Index) {
			if read.Verb == kube.List {
				check(read.At, try.SkippedLoops(p.Index, w, read.At, nil))
			}
		}
	}
}

// checksAnother reports whether the function looks at a status outside the loops, as at a Deployment's ready
// replicas. That may show that there are items.
func checksAnother(w *poll.Wait, loops []*ast.BlockStmt) bool {
	return syntax.Any(w.Body.Body, func(field *ast.SelectorExpr) bool {
		return field.Sel.Name == "Status" && !slices.ContainsFunc(loops, func(loop *ast.BlockStmt) bool { return syntax.Within(field, loop) })
	})
}

// demands reports whether a loop wants its items to be something, rather than not to be.
func demands(p *pass, loop *ast.BlockStmt) bool {
	if syntax.HasName(loop, "DeletionTimestamp", "GetDeletionTimestamp", "Delete") {
		return false
	}
	return syntax.Any(loop, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			a := assertion.StartingAt(p.Index, n)
			return a != nil && a.Want != nil && len(a.Args) > 0 && !syntax.IsError(p.TypeOf(a.Args[0])) && isPositive(a.Want)
		case *ast.IfStmt:
			// The item is rejected for what it lacks. A continue only passes over it.
			return isLack(p, n.Cond) && slices.ContainsFunc(n.Body.List, func(s ast.Stmt) bool {
				assignment, ok := s.(*ast.AssignStmt)
				_, returns := s.(*ast.ReturnStmt)
				return returns || ok && p.Types[assignment.Rhs[0]].Value != nil
			})
		}
		return false
	})
}

func isPositive(want *assertion.Matcher) bool {
	wantsNothing := slices.Contains([]string{"BeFalse", "BeEmpty", "BeNil", "BeZero"}, want.Name)
	return want.Negated == wantsNothing
}

// isLack reports whether a condition is of the form a != b, a < b, a == nil or !a, for an a that is no error.
func isLack(p *pass, condition ast.Expr) bool {
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		return e.Op == token.NOT
	case *ast.BinaryExpr:
		switch {
		case e.Op == token.LOR:
			return isLack(p, e.X) || isLack(p, e.Y)
		case p.Types[e.Y].IsNil():
			return e.Op == token.EQL && !syntax.IsError(p.TypeOf(e.X))
		case p.Types[e.Y].Value != nil && slices.Contains([]string{"0", `""`}, p.Types[e.Y].Value.String()):
			return e.Op == token.EQL
		}
		return e.Op == token.NEQ || e.Op == token.LSS
	}
	return false
}
