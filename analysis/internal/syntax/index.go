// Package syntax answers the questions about a package's code that have nothing to do with waiting.
package syntax

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Index is a package's syntax and types, with the way back from an object to its identifiers.
type Index struct {
	*types.Info
	Root inspector.Cursor

	definitions map[types.Object]inspector.Cursor
	uses        map[types.Object][]inspector.Cursor
	calls       map[*ast.CallExpr]inspector.Cursor
}

// NewIndex indexes the objects that pkg declares.
func NewIndex(pkg *types.Package, info *types.Info, in *inspector.Inspector) *Index {
	x := &Index{
		Info: info, Root: in.Root(),
		definitions: map[types.Object]inspector.Cursor{},
		uses:        map[types.Object][]inspector.Cursor{},
		calls:       map[*ast.CallExpr]inspector.Cursor{},
	}
	for cur := range x.Root.Preorder((*ast.Ident)(nil), (*ast.CallExpr)(nil)) {
		switch n := cur.Node().(type) {
		case *ast.CallExpr:
			x.calls[n] = cur
		case *ast.Ident:
			if obj := info.Defs[n]; obj != nil {
				x.definitions[obj] = cur
			} else if obj := info.Uses[n]; obj != nil && obj.Pkg() == pkg {
				x.uses[obj] = append(x.uses[obj], cur)
			}
		}
	}
	return x
}

// Cursor returns the place of a call in the package.
func (x *Index) Cursor(call *ast.CallExpr) inspector.Cursor { return x.calls[call] }

// UsesOf returns the identifiers that refer to an object of this package, in source order.
func (x *Index) UsesOf(obj types.Object) []inspector.Cursor { return x.uses[obj] }

// Callee returns the declared function or method that a call names, or nil.
func (x *Index) Callee(call *ast.CallExpr) *types.Func {
	fn, _ := typeutil.Callee(x.Info, call).(*types.Func)
	return fn
}

// Builtin returns the name of the built-in function that is called, or "".
func (x *Index) Builtin(call *ast.CallExpr) string {
	if builtin, ok := typeutil.Callee(x.Info, call).(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// IsConversion reports whether a call converts a value to a type.
func (x *Index) IsConversion(call *ast.CallExpr) bool { return x.Types[call.Fun].IsType() }

// Var returns the variable that an identifier names, or nil for any other expression.
func (x *Index) Var(e ast.Expr) *types.Var {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok {
		return nil
	}
	v, _ := x.ObjectOf(id).(*types.Var)
	if v == nil || v.IsField() {
		return nil
	}
	return v
}

// Base returns the variable at the start of an expression such as &w.Items[0].Spec, or nil.
func (x *Index) Base(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return x.Base(e.X)
	case *ast.IndexExpr:
		return x.Base(e.X)
	case *ast.StarExpr:
		return x.Base(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return x.Base(e.X)
		}
	}
	return x.Var(e)
}

// Pointee returns the variable w of an argument that is w or &w, or nil.
func (x *Index) Pointee(e ast.Expr) *types.Var {
	if address, ok := ast.Unparen(e).(*ast.UnaryExpr); ok && address.Op == token.AND {
		e = address.X
	}
	return x.Var(e)
}

// Mentions reports whether a node refers to an object.
func (x *Index) Mentions(n ast.Node, obj types.Object) bool {
	return Any(n, func(id *ast.Ident) bool { return x.Uses[id] == obj })
}

// Assigned returns every expression that is assigned to a variable or a constant. A value that has no expression
// of its own, as a parameter's, is nil. Each variable of a, b := f() gets the call.
func (x *Index) Assigned(v types.Object) []ast.Expr {
	definition, ok := x.definitions[v]
	if !ok {
		return []ast.Expr{nil}
	}
	var values []ast.Expr
	for i, cur := range append([]inspector.Cursor{definition}, x.uses[v]...) {
		switch kind, index := cur.ParentEdge(); kind {
		case edge.AssignStmt_Lhs:
			from := cur.Parent().Node().(*ast.AssignStmt).Rhs
			values = append(values, from[min(index, len(from)-1)])
		case edge.ValueSpec_Names:
			if from := cur.Parent().Node().(*ast.ValueSpec).Values; len(from) > 0 {
				values = append(values, from[min(index, len(from)-1)])
			}
		case edge.RangeStmt_Key, edge.RangeStmt_Value, edge.IncDecStmt_X:
			values = append(values, nil)
		case edge.UnaryExpr_X:
			// A function variable may be set through its address.
			if IsFunc(v.Type()) {
				values = append(values, nil)
			}
		default:
			if i == 0 {
				values = append(values, nil)
			}
		}
	}
	return values
}

// Resolve replaces a variable that is assigned only once with the expression that it is given.
func (x *Index) Resolve(e ast.Expr) ast.Expr {
	seen := map[*types.Var]bool{}
	for v := x.Var(e); v != nil && !seen[v]; v = x.Var(e) {
		seen[v] = true
		values := x.Assigned(v)
		if len(values) != 1 || values[0] == nil {
			break
		}
		if _, several := x.TypeOf(values[0]).(*types.Tuple); several {
			break
		}
		e = values[0]
	}
	return ast.Unparen(e)
}

// ReadNext reports whether the next mention of a variable after a node, in the same function, reads it.
func (x *Index) ReadNext(v *types.Var, after inspector.Cursor) bool {
	for _, use := range x.uses[v] {
		if use.Node().Pos() >= after.Node().End() {
			return EnclosingFunc(after).Contains(use) && use.ParentEdgeKind() != edge.AssignStmt_Lhs
		}
	}
	return false
}
