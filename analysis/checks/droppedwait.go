package checks

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/ours"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// DroppedWait reports a wait of waiter-gen's whose error is not used. It replaces
//
//	await.Job(job).Until(ctx, waiters.JobIsReady)
//
// with
//
//	Expect(await.Job(job).Until(ctx, waiters.JobIsReady)).To(Succeed())
//
// or with the same on the nearest g or t. An error is also dropped by go and defer, by an Expect with no matcher,
// and by a local variable that is not read again. Assigning it to _ is deliberate, and so is a deferred Delete.
var DroppedWait = newAnalyzer("droppedwait", "report a wait of waiter-gen's whose error is not used", droppedWait)

func droppedWait(p *pass) {
	for _, call := range p.calls() {
		fn := p.Callee(call)
		if !ours.IsWait(fn) {
			continue
		}
		const dropped = "the error of %s is not used, so the test goes on when it fails; %s"
		switch parent := p.Cursor(call).Parent(); n := parent.Node().(type) {
		case *ast.ExprStmt:
			var fixes []analysis.SuggestedFix
			if _, index := parent.ParentEdge(); index >= 0 { // It is in a list of statements, not in the header of one.
				fixes = assertSuccess(p, call, fn.Signature().Results().Len())
			}
			p.report(call, fixes, dropped, fn.Name(), "assert that it is nil")
		case *ast.GoStmt, *ast.DeferStmt:
			if fn.Name() != "Delete" {
				p.report(call, nil, dropped, fn.Name(), "call it in a function that asserts on the error")
			}
		case *ast.CallExpr:
			_, alone := parent.Parent().Node().(*ast.ExprStmt)
			if a := assertion.StartingAt(p.Index, n); a != nil && !a.Testify && alone {
				p.report(call, nil, dropped, fn.Name(), "finish the assertion with To(Succeed())")
			}
		case *ast.AssignStmt:
			if v := p.Var(n.Lhs[len(n.Lhs)-1]); len(n.Rhs) == 1 && v != nil && v.Name() != "_" && isNeverRead(p, v, parent) {
				p.report(call, nil, dropped, fn.Name(), "assert that "+v.Name()+" is nil")
			}
		}
	}
}

// isNeverRead reports whether the value that a statement assigns to a local variable is certain to go unread.
func isNeverRead(p *pass, v *types.Var, assignment inspector.Cursor) bool {
	function := syntax.EnclosingFunc(assignment)
	if v.Kind() != types.LocalVar || v.Pos() < function.Node().Pos() || assignment.ParentEdgeKind() != edge.BlockStmt_List {
		return false
	}
	isMentionedLater := false
	for _, use := range p.UsesOf(v) {
		if syntax.EnclosingFunc(use) != function || use.ParentEdgeKind() == edge.UnaryExpr_X {
			return false
		}
		isMentionedLater = isMentionedLater || use.Node().Pos() >= assignment.Node().End()
	}
	// Only this function can read it, and only by name.
	if !isMentionedLater {
		return !syntax.Any(function.Node(), func(s ast.Stmt) bool { return mayRepeat(s, assignment.Node()) })
	}
	for next, ok := assignment.NextSibling(); ok; next, ok = next.NextSibling() {
		if p.Mentions(next.Node(), v) {
			overwrite, ok := next.Node().(*ast.AssignStmt)
			return ok && len(overwrite.Rhs) == 1 && !p.Mentions(overwrite.Rhs[0], v)
		}
		if syntax.Any(next.Node(), func(*ast.BranchStmt) bool { return true }) {
			break
		}
	}
	return false
}

// mayRepeat reports whether a statement may bring control back to before a node.
func mayRepeat(s ast.Stmt, n ast.Node) bool {
	switch s.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return syntax.Within(n, s)
	case *ast.LabeledStmt:
		return true
	}
	return false
}

// assertSuccess wraps a call in the assertion that is nearest to hand. There is no fix if none is.
func assertSuccess(p *pass, call *ast.CallExpr, results int) []analysis.SuggestedFix {
	wrap := func(before, after string) []analysis.SuggestedFix {
		return fix("Assert that the wait succeeds", replace(call.Pos(), call.Pos(), before), replace(call.End(), call.End(), after))
	}
	here := p.PlaceOf(call)
	gomega, hasGomega := here.Qualifier(assertion.Gomega, "Expect", "Succeed", "HaveOccurred")
	require, hasRequire := here.Qualifier(assertion.Require, "NoError")
	succeeds := ").To(" + gomega + "Succeed())"
	if results > 1 {
		succeeds = ").Error().NotTo(" + gomega + "HaveOccurred())"
	}
	on := here.Nearest(func(t types.Type) bool {
		return hasGomega && assertion.IsGomega(t) || assertion.IsCollector(t) || assertion.IsTest(t)
	})
	switch {
	case on == nil && hasGomega && usesGinkgo(p.analysis.Pkg): // Without Ginkgo, the global Expect has no test to fail.
		return wrap(gomega+"Expect(", succeeds)
	case on == nil:
	case assertion.IsGomega(on.Type()):
		return wrap(on.Name()+".Expect(", succeeds)
	case hasRequire && results == 1:
		return wrap(require+"NoError("+on.Name()+", ", ")")
	case assertion.IsTest(on.Type()):
		return wrap("if "+strings.Repeat("_, ", results-1)+"err := ", "; err != nil {\n"+on.Name()+".Fatal(err)\n}")
	}
	return nil
}

func usesGinkgo(pkg *types.Package) bool {
	for _, imported := range pkg.Imports() {
		if strings.HasPrefix(imported.Path(), assertion.Ginkgo) {
			return true
		}
	}
	return false
}
