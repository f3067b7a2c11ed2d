// Package checks holds the analyzers of waiter-vet, which find the waits of a test that cannot fail, or cannot pass.
//
// They know Gomega, testify, apimachinery's wait package and waiter-gen's helpers, on controller-runtime's clients,
// clientsets and the dynamic client. Where they do not understand the code, they say nothing.
package checks

import (
	"fmt"
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/analysis"

	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
)

// All returns every analyzer of the package.
func All() []*analysis.Analyzer {
	return []*analysis.Analyzer{AnyError, AwaitAlias, CannotFail, DroppedWait, EmptyList, Nanoseconds, NoRead, OuterAssert, StaleUpdate}
}

// pass is one check at work on one package.
type pass struct {
	*poll.Package
	analysis *analysis.Pass
	// reported keeps a function that several waits poll from being reported for each.
	reported map[token.Pos]bool
}

func newAnalyzer(name, doc string, run func(*pass)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:     name,
		Doc:      doc,
		URL:      "https://github.com/waiter-gen/waiter-gen/blob/main/docs/vet.md#" + name,
		Requires: []*analysis.Analyzer{poll.Analyzer},
		Run: func(p *analysis.Pass) (any, error) {
			run(&pass{Package: p.ResultOf[poll.Analyzer].(*poll.Package), analysis: p, reported: map[token.Pos]bool{}})
			return nil, nil
		},
	}
}

// report ends the message with the check's name, which go vet does not print.
func (p *pass) report(at ast.Node, fixes []analysis.SuggestedFix, format string, args ...any) {
	if p.reported[at.Pos()] {
		return
	}
	p.reported[at.Pos()] = true
	p.analysis.Report(analysis.Diagnostic{
		Pos: at.Pos(), End: at.End(), SuggestedFixes: fixes,
		Message: fmt.Sprintf(format, args...) + " (" + p.analysis.Analyzer.Name + ")",
	})
}

// calls returns every call in the package.
func (p *pass) calls() []*ast.CallExpr {
	var calls []*ast.CallExpr
	for cur := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		calls = append(calls, cur.Node().(*ast.CallExpr))
	}
	return calls
}

func fix(message string, edits ...analysis.TextEdit) []analysis.SuggestedFix {
	return []analysis.SuggestedFix{{Message: message, TextEdits: edits}}
}

func replace(from, to token.Pos, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: from, End: to, NewText: []byte(text)}
}
