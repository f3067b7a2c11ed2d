package syntax

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// Func is a function whose source is in the package.
type Func struct {
	Type *ast.FuncType
	Body *ast.BlockStmt
}

// Declares reports whether a variable is made anew by each run of the function's body. A parameter is not.
func (f *Func) Declares(v *types.Var) bool {
	return v != nil && f.Body.Pos() <= v.Pos() && v.Pos() < f.Body.End()
}

// HasParam reports whether a variable is one of the function's parameters.
func (f *Func) HasParam(v *types.Var) bool {
	return v != nil && f.Type.Params.Pos() <= v.Pos() && v.Pos() < f.Type.Params.End()
}

// Params returns a function's parameters, named or not.
func (x *Index) Params(f *Func) []*types.Var {
	var params []*types.Var
	for _, field := range f.Type.Params.List {
		if len(field.Names) == 0 {
			params = append(params, x.Implicits[field].(*types.Var))
		}
		for _, name := range field.Names {
			params = append(params, x.Defs[name].(*types.Var))
		}
	}
	return params
}

// FuncOf returns the function that an expression stands for: a literal, a variable that only ever holds one,
// a function or method of this package, or the literal that such a function consists of returning. Otherwise nil.
func (x *Index) FuncOf(e ast.Expr) *Func {
	call, ok := x.Resolve(e).(*ast.CallExpr)
	if !ok {
		return x.namedFunc(e)
	}
	if x.IsConversion(call) {
		return x.namedFunc(call.Args[0])
	}
	if maker := x.namedFunc(call.Fun); maker != nil && len(maker.Body.List) == 1 {
		if ret, ok := maker.Body.List[0].(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
			return x.namedFunc(ret.Results[0])
		}
	}
	return nil
}

func (x *Index) namedFunc(e ast.Expr) *Func {
	e = x.Resolve(e)
	if lit, ok := e.(*ast.FuncLit); ok {
		return &Func{lit.Type, lit.Body}
	}
	if fn := x.Named(e); fn != nil {
		if name, ok := x.definitions[fn.Origin()]; ok {
			if decl, ok := name.Parent().Node().(*ast.FuncDecl); ok && decl.Body != nil {
				return &Func{decl.Type, decl.Body}
			}
		}
	}
	return nil
}

// Named returns the declared function or method that an expression names, or nil.
func (x *Index) Named(e ast.Expr) *types.Func {
	return x.Callee(&ast.CallExpr{Fun: e})
}

// EnclosingFunc returns the innermost function around a node, or else its file.
func EnclosingFunc(cur inspector.Cursor) inspector.Cursor {
	for around := range cur.Parent().Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil), (*ast.File)(nil)) {
		return around
	}
	return cur
}

// Receiver returns the x of a call x.f(), which may be a package's name, or nil.
func Receiver(call *ast.CallExpr) ast.Expr {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return selector.X
	}
	return nil
}

// Chained returns the call that is made on the result of another, as g is in f().g(), or nil.
func (x *Index) Chained(call *ast.CallExpr) *ast.CallExpr {
	selector := x.Cursor(call).Parent()
	if next, ok := selector.Parent().Node().(*ast.CallExpr); ok && next.Fun == selector.Node() && Receiver(next) == call {
		return next
	}
	return nil
}

// All returns the nodes of one type in a tree, in source order.
func All[N ast.Node](root ast.Node) []N {
	var all []N
	for n := range ast.Preorder(root) {
		if n, ok := n.(N); ok {
			all = append(all, n)
		}
	}
	return all
}

// Any reports whether a tree has a node of one type that passes a test.
func Any[N ast.Node](root ast.Node, test func(N) bool) bool {
	for n := range ast.Preorder(root) {
		if n, ok := n.(N); ok && test(n) {
			return true
		}
	}
	return false
}

// HasName reports whether a tree has an identifier with one of the names.
func HasName(root ast.Node, names ...string) bool {
	return Any(root, func(id *ast.Ident) bool { return slices.Contains(names, id.Name) })
}

// Within reports whether one node is part of another.
func Within(part, whole ast.Node) bool { return whole.Pos() <= part.Pos() && part.End() <= whole.End() }
