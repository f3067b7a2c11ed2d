package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"golang.org/x/tools/go/analysis"
)

// Place is a position in a file, at which a fix is to name things.
type Place struct {
	file  *ast.File
	info  *types.Info
	scope *types.Scope
	pos   token.Pos
}

// PlaceOf returns the place at which a call starts.
func (x *Index) PlaceOf(call *ast.CallExpr) Place {
	p := Place{info: x.Info, pos: call.Pos()}
	for file := range x.Cursor(call).Enclosing((*ast.File)(nil)) {
		p.file = file.Node().(*ast.File)
	}
	p.scope = x.Scopes[p.file].Innermost(p.pos)
	return p
}

// Lookup returns what a name means here, or nil.
func (p Place) Lookup(name string) types.Object {
	_, obj := p.scope.LookupParent(name, p.pos)
	return obj
}

// Nearest returns the local variable in sight that was declared last, of those whose type passes a test, or nil.
func (p Place) Nearest(test func(types.Type) bool) *types.Var {
	var nearest *types.Var
	for scope := p.scope; scope != p.info.Scopes[p.file]; scope = scope.Parent() {
		for _, name := range scope.Names() {
			if v, ok := scope.Lookup(name).(*types.Var); ok && p.Lookup(name) == v && test(v.Type()) && (nearest == nil || v.Pos() > nearest.Pos()) {
				nearest = v
			}
		}
	}
	return nearest
}

// Qualifier returns what to write before members of an imported package: "pkg.", or "" after a dot import.
// It reports false if the file does not import the package, or if a local name hides what is needed.
func (p Place) Qualifier(path string, members ...string) (string, bool) {
	for _, spec := range p.file.Imports {
		name := p.info.PkgNameOf(spec)
		switch {
		case name == nil || name.Imported().Path() != path:
		case name.Name() == ".":
			for _, member := range members {
				if p.Lookup(member) != name.Imported().Scope().Lookup(member) {
					return "", false
				}
			}
			return "", true
		case p.Lookup(name.Name()) == name:
			return name.Name() + ".", true
		}
	}
	return "", false
}

// Import is Qualifier, but adds an import with this name if it must.
func (p Place) Import(name, path string, members ...string) (qualifier string, edits []analysis.TextEdit, ok bool) {
	if qualifier, ok := p.Qualifier(path, members...); ok {
		return qualifier, nil, true
	}
	if p.Lookup(name) != nil {
		return "", nil, false
	}
	spec := name + " " + strconv.Quote(path)
	at, text := p.file.Name.End(), "\n\nimport "+spec
	if first, ok := p.file.Decls[0].(*ast.GenDecl); ok && first.Tok == token.IMPORT && first.Rparen.IsValid() && len(first.Specs) > 0 {
		// It joins the group of the import that shares most of its path, where gofmt sorts it.
		nearest := first.Specs[0].(*ast.ImportSpec)
		for _, other := range first.Specs {
			if other := other.(*ast.ImportSpec); shared(other, path) >= shared(nearest, path) {
				nearest = other
			}
		}
		at, text = nearest.Pos(), spec+"\n\t"
		if nearest.Doc != nil {
			at = nearest.Doc.Pos()
		}
	}
	return name + ".", []analysis.TextEdit{{Pos: at, End: at, NewText: []byte(text)}}, true
}

// shared returns the length of the prefix that an import's path has in common with another.
func shared(spec *ast.ImportSpec, path string) int {
	n, own := 0, spec.Path.Value[1:]
	for n < min(len(own), len(path)) && own[n] == path[n] {
		n++
	}
	return n
}
