package try

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

func (p *path) constant(e ast.Expr) value {
	switch tv := p.Types[e]; {
	case tv.Value != nil:
		return exactly(tv.Value)
	case tv.IsNil():
		return value{kind: null}
	}
	return value{}
}

func (p *path) eval(e ast.Expr) value { return nth(p.evalAll(e), 0) }

func (p *path) evalList(list []ast.Expr) []value {
	var values []value
	for _, e := range list {
		values = append(values, p.evalAll(e)...)
	}
	return values
}

// evalAll returns one value, or one for each result of a call that has several.
func (p *path) evalAll(e ast.Expr) []value {
	if v := p.constant(e); v.kind != unknown {
		return []value{v}
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return []value{p.operand(ast.Unparen(e))}
	}
	values := make([]value, 1)
	if results, ok := p.TypeOf(call).(*types.Tuple); ok && results.Len() > 1 {
		values = make([]value, results.Len())
	}
	copy(values, p.call(call))
	return values
}

func (p *path) operand(e ast.Expr) value {
	switch e := e.(type) {
	case *ast.Ident:
		return p.vars[p.Var(e)]
	case *ast.SelectorExpr:
		of, selection := p.eval(e.X), p.Selections[e]
		switch {
		case selection == nil || selection.Kind() != types.FieldVal:
		case of.kind == blank:
			return zero(selection.Type())
		case of.kind == noItems && e.Sel.Name == "Items":
			return value{kind: empty, listed: true}
		}
		return value{}
	case *ast.UnaryExpr:
		v := p.eval(e.X)
		if e.Op == token.NOT {
			return v.not()
		}
		if _, isLiteral := ast.Unparen(e.X).(*ast.CompositeLit); e.Op == token.AND && isLiteral {
			return v
		}
		p.forget(e.X) // It may be written through the pointer.
		return value{}
	case *ast.BinaryExpr:
		switch left := p.eval(e.X); {
		case e.Op == token.LAND && left.is(false), e.Op == token.LOR && left.is(true):
			return left
		case e.Op == token.LAND:
			return or(left.not(), p.eval(e.Y).not()).not()
		case e.Op == token.LOR:
			return or(left, p.eval(e.Y))
		default:
			return compare(left, e.Op.String(), p.eval(e.Y))
		}
	case *ast.CompositeLit:
		if len(e.Elts) == 0 {
			switch p.TypeOf(e).Underlying().(type) {
			case *types.Struct:
				return value{kind: blank}
			case *types.Slice, *types.Map:
				return value{kind: empty}
			}
		}
	}
	p.escape(e)
	return value{}
}

func or(a, b value) value {
	switch {
	case a.is(true) || b.is(true):
		return truth(true)
	case a.is(false) && b.is(false):
		return truth(false)
	}
	return value{}
}

// escape allows for code that is not followed. It may change what it can reach, and may judge the error.
func (p *path) escape(n ast.Node) {
	inLiteral := syntax.Any(n, func(*ast.FuncLit) bool { return true })
	for _, id := range syntax.All[*ast.Ident](n) {
		switch v := p.Var(id); {
		case v == nil:
		case p.vars[v].isError() || assertion.IsGomega(v.Type()) || assertion.IsCollector(v.Type()):
			p.doubt()
			delete(p.vars, v)
		case p.vars[v].kind != exact || inLiteral || syntax.Any(n, func(u *ast.UnaryExpr) bool { return u.Op == token.AND }):
			delete(p.vars, v)
		}
	}
}

func (p *path) call(call *ast.CallExpr) []value {
	if call == p.request {
		p.armed = true
		defer func() { p.armed = false }()
	}
	if a := assertion.Containing(p.Index, call); a != nil {
		return []value{p.assert(a)}
	}
	fn := p.Callee(call)
	if r := kube.RequestOf(p.Index, call); r != nil {
		return p.send(r, fn.Signature())
	}
	builtin := p.Builtin(call)
	switch {
	case assertion.Logs(p.Index, call):
		return nil
	case builtin == "len":
		of := p.eval(call.Args[0])
		p.counted = p.counted || of.listed
		return []value{of.length()}
	case builtin == "new" && p.Types[call.Args[0]].IsType() && zero(p.TypeOf(call.Args[0])).kind == blank:
		return []value{{kind: blank}}
	case p.IsConversion(call):
		return []value{p.eval(call.Args[0])}
	case syntax.Is(fn, "fmt", "Errorf"), syntax.Is(fn, "errors", "New"):
		return []value{{kind: someError}}
	case syntax.Is(fn, kube.Client, "IgnoreNotFound"):
		if err := p.eval(call.Args[0]); err.kind != someError {
			return []value{err}
		}
		return nil
	case syntax.Is(fn, kube.Errors, "IsNotFound", "IsConflict"):
		return []value{p.hasReason(p.eval(call.Args[0]), fn.Name())}
	case p.armed && !p.answered:
		return p.follow(call)
	}
	p.escape(call)
	// A call that is made only for its effect may be an assertion.
	if _, alone := p.Cursor(call).Parent().Node().(*ast.ExprStmt); alone {
		if builtin == "panic" {
			p.stop(aborted)
		}
		p.doubt()
	}
	return nil
}

func (p *path) hasReason(err value, predicate string) value {
	if err.kind == null || err.kind == refusal {
		return truth(err.kind == refusal && p.answer == Conflict && predicate == "IsConflict")
	}
	return value{}
}

// follow runs a function of the package that makes the supposed request, as a suite's own getter does.
// Its results are those that all its paths through the request agree on.
func (p *path) follow(call *ast.CallExpr) []value {
	p.escape(call)
	callee := p.FuncOf(call.Fun)
	if callee == nil || p.depth == maxDepth {
		return nil
	}
	inner := &path{supposition: p.supposition, fn: callee, depth: p.depth + 1, vars: map[*types.Var]value{}, armed: true}
	var results []value
	for _, end := range inner.enter() {
		if !end.answered {
			continue
		}
		if end.flow != returned {
			p.stop(lost)
		}
		if !p.answered {
			p.answered, results = true, slices.Clone(end.results)
		}
		for i := range results {
			if other := nth(end.results, i); other.kind != results[i].kind || other.kind == exact && !compare(other, "==", results[i]).is(true) {
				results[i] = value{}
			}
		}
	}
	return results
}
