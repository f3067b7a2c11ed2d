package try

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// enter runs a function, and returns all the ways in which it can end.
func (p *path) enter() []*path {
	for _, result := range p.namedResults() {
		p.vars[result] = zero(result.Type())
	}
	return p.block(p.fn.Body.List)
}

func (p *path) namedResults() []*types.Var {
	var results []*types.Var
	if p.fn.Type.Results != nil {
		for _, field := range p.fn.Type.Results.List {
			for _, name := range field.Names {
				results = append(results, p.Defs[name].(*types.Var))
			}
		}
	}
	return results
}

// then carries on with the paths that are still running.
func then(paths []*path, step func(*path) []*path) []*path {
	var next []*path
	for _, p := range paths {
		if p.flow == running {
			next = append(next, step(p)...)
		} else {
			next = append(next, p)
		}
	}
	if len(next) > maxPaths {
		next[0].flow, next[0].answered = lost, true
		return next[:1]
	}
	return next
}

func (p *path) block(list []ast.Stmt) []*path {
	paths := []*path{p}
	for _, stmt := range list {
		paths = then(paths, func(p *path) []*path { return p.exec(stmt) })
	}
	return paths
}

func (p *path) exec(stmt ast.Stmt) []*path {
	switch s := stmt.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		return p.block(s.List)
	case *ast.IfStmt:
		return then(p.exec(s.Init), func(p *path) []*path {
			return p.branch(p.eval(s.Cond), s.Body.List, func(p *path) []*path { return p.exec(s.Else) })
		})
	case *ast.SwitchStmt:
		return leave(then(p.exec(s.Init), func(p *path) []*path {
			tag := truth(true)
			if s.Tag != nil {
				tag = p.eval(s.Tag)
			}
			return p.cases(tag, s.Body.List, nil)
		}), breaking)
	case *ast.RangeStmt:
		over := p.eval(s.X)
		if over.listed {
			p.skipped = append(p.skipped, s.Body)
		}
		return p.loop(over.length().isZero().not(), s.Body)
	case *ast.ForStmt:
		if s.Cond == nil {
			p.stop(lost)
			break
		}
		return then(p.exec(s.Init), func(p *path) []*path {
			counted := p.counted
			runs := p.eval(s.Cond)
			// The length in i < len(list.Items) is no check of it.
			if p.counted != counted {
				p.skipped, p.counted = append(p.skipped, s.Body), counted
			}
			return p.loop(runs, s.Body)
		})
	case *ast.ExprStmt:
		p.eval(s.X)
	case *ast.AssignStmt:
		values := p.evalList(s.Rhs)
		if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
			values = nil
		}
		for i, target := range s.Lhs {
			p.assign(target, nth(values, i))
		}
	case *ast.IncDecStmt:
		p.forget(s.X)
	case *ast.DeclStmt:
		p.declare(s.Decl.(*ast.GenDecl))
	case *ast.ReturnStmt:
		p.results = p.evalList(s.Results)
		if len(s.Results) == 0 {
			for _, result := range p.namedResults() {
				p.results = append(p.results, p.vars[result])
			}
		}
		p.stop(returned)
	case *ast.BranchStmt:
		switch {
		case s.Label == nil && s.Tok == token.BREAK:
			p.stop(breaking)
		case s.Label == nil && s.Tok == token.CONTINUE:
			p.stop(continuing)
		default:
			p.stop(lost)
		}
	case *ast.DeferStmt:
		// A deferred literal can change the results.
		if syntax.Any(s, func(*ast.FuncLit) bool { return true }) {
			p.stop(lost)
		}
	default:
		p.stop(lost)
	}
	return []*path{p}
}

// branch runs the statements if the condition can hold, and otherwise if it can fail.
func (p *path) branch(condition value, list []ast.Stmt, otherwise func(*path) []*path) []*path {
	switch {
	case p.flow != running:
		return []*path{p}
	case condition.is(true):
		return p.block(list)
	case condition.is(false):
		return otherwise(p)
	}
	return append(p.fork().block(list), otherwise(p)...)
}

func (p *path) cases(tag value, clauses, byDefault []ast.Stmt) []*path {
	if len(clauses) == 0 {
		return p.block(byDefault)
	}
	clause := clauses[0].(*ast.CaseClause)
	if clause.List == nil {
		return p.cases(tag, clauses[1:], clause.Body)
	}
	taken := truth(false)
	for _, e := range clause.List {
		taken = or(taken, compare(tag, "==", p.eval(e)))
	}
	return p.branch(taken, clause.Body, func(p *path) []*path { return p.cases(tag, clauses[1:], byDefault) })
}

func (p *path) loop(runs value, body *ast.BlockStmt) []*path {
	return leave(leave(p.branch(runs, body.List, func(p *path) []*path { return []*path{p} }), continuing), breaking)
}

// leave lets the paths that jumped out of a statement run on after it.
func leave(paths []*path, jump flow) []*path {
	for _, p := range paths {
		if p.flow == jump {
			p.flow = running
		}
	}
	return paths
}

func (p *path) declare(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		values := p.evalList(spec.Values)
		for i, name := range spec.Names {
			if len(spec.Values) == 0 {
				values = append(values, zero(p.TypeOf(spec.Type)))
			}
			p.assign(name, nth(values, i))
		}
	}
}

func (p *path) assign(target ast.Expr, v value) {
	if id, ok := target.(*ast.Ident); ok && id.Name == "_" {
		return
	}
	variable := p.Var(target)
	// The test may look at the error once the wait is over.
	if v.isError() && (variable == nil || !p.fn.Declares(variable) && p.ReadNext(variable, p.Cursor(p.wait.Last))) {
		p.stop(lost)
	}
	if variable == nil {
		p.forget(target)
	} else {
		p.vars[variable] = v
	}
}

// forget drops what is known of the variable that an expression is part of.
func (p *path) forget(e ast.Expr) { delete(p.vars, p.Base(e)) }

func nth(values []value, i int) value {
	if i < len(values) {
		return values[i]
	}
	return value{}
}
