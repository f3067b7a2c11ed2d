package load

import (
	"fmt"
	"go/ast"
	"go/token"
	gotypes "go/types"
	"strconv"

	"k8s.io/gengo/v2/types"
)

// MaxDepth limits the length of a chain of type definitions, such as "type A B; type B C", and the depth of embedded
// structs. The input is not type-checked, so this limit is also what stops a cycle.
const MaxDepth = 64

// invalid replaces a type that could not be resolved, after the fault has been reported.
var invalid = &types.Type{Name: types.Name{Name: "invalid type"}, Kind: types.Unsupported}

// instance is a generic type with its type arguments.
type instance struct {
	generic   *types.Type
	arguments []*types.Type
}

// scope is the file and the type parameters in which the names of a type expression are looked up.
type scope struct {
	*file
	parameters map[string]*types.Type
}

// Resolve fills in a type that so far has only its name, and returns it; for an alias, it returns the type that the
// alias stands for. The types of its members and elements need resolving in their turn. As in gengo, a defined
// type is a Struct, an Interface, or else an Alias with an Underlying type.
func (p *Program) Resolve(t *types.Type) *types.Type {
	if t.Kind != types.Unknown {
		return t
	}
	if resolved, ok := p.resolved[t]; ok {
		return resolved
	}
	resolved := p.define(t)
	p.resolved[t] = resolved
	return resolved
}

// DeclOf returns the declaration of a named type, or nil.
func (p *Program) DeclOf(t *types.Type) *Decl {
	if instance, ok := p.instances[t]; ok {
		t = instance.generic
	}
	if pkg := p.Package(t.Name.Package); pkg != nil {
		return pkg.decls[t.Name.Name]
	}
	return nil
}

func (p *Program) define(t *types.Type) *types.Type {
	decl := p.DeclOf(t)
	if decl == nil {
		p.reportUndefined(t)
		return invalid
	}
	if p.resolving == MaxDepth {
		p.Faults.Add(decl.Pos, fmt.Sprintf("type %s is cyclic, or more than the limit of %d names lie between it and its definition", decl.Name, MaxDepth),
			"define it without the cycle")
		return invalid
	}
	p.resolving++
	defer func() { p.resolving-- }()

	in := scope{file: decl.file}
	if decl.Generic {
		in.parameters = map[string]*types.Type{}
		arguments := p.instances[t].arguments
		for _, field := range decl.spec.TypeParams.List {
			for _, name := range field.Names {
				in.parameters[name.Name] = &types.Type{Name: types.Name{Name: name.Name}, Kind: types.TypeParam}
				if len(arguments) > 0 {
					in.parameters[name.Name] = arguments[0]
					arguments = arguments[1:]
				}
			}
		}
	}
	definition := p.Resolve(p.typeOf(decl.spec.Type, in))
	switch {
	case definition == invalid || decl.spec.Assign.IsValid():
		return definition
	case definition.Kind == types.Struct || definition.Kind == types.Interface || definition.Kind == types.Alias:
		t.Kind = definition.Kind
		t.Members = definition.Members
		t.Underlying = definition.Underlying
	default:
		t.Kind = types.Alias
		t.Underlying = definition
	}
	t.Methods = decl.file.pkg.methods[decl.Name]
	return t
}

func (p *Program) reportUndefined(t *types.Type) {
	if instance, ok := p.instances[t]; ok {
		t = instance.generic
	}
	pos := p.fset.Position(p.usedAt[t])
	switch pkg := p.packages[t.Name.Package]; {
	case pkg == nil:
		p.Faults.Add(pos, fmt.Sprintf("cannot find the package of %s", t.Name), "import it")
	case len(pkg.listed.GoFiles) == 0:
		p.Faults.Add(pos, fmt.Sprintf("cannot load %s: %s", pkg.Path, listError(pkg.listed)), "check the import, or run "+workingModule().commandToFetch(pkg.Path))
	default:
		p.Faults.Add(pos, fmt.Sprintf("type %s is not declared", t.Name), "declare it, or set the build tags that it needs in GOFLAGS")
	}
}

// typeOf translates a type expression without resolving the names in it.
func (p *Program) typeOf(expr ast.Expr, in scope) *types.Type {
	unnamed := func(t types.Type) *types.Type {
		t.Name.Name = gotypes.ExprString(expr)
		return &t
	}
	switch expr := expr.(type) {
	case *ast.Ident:
		return p.lookup(expr, in)
	case *ast.SelectorExpr:
		qualifier := gotypes.ExprString(expr.X)
		if path, ok := in.imports[qualifier]; ok {
			qualifier = path
		}
		return p.named(qualifier, expr.Sel)
	case *ast.ParenExpr:
		return p.typeOf(expr.X, in)
	case *ast.StarExpr:
		return unnamed(types.Type{Kind: types.Pointer, Elem: p.typeOf(expr.X, in)})
	case *ast.ArrayType:
		if expr.Len != nil {
			return unnamed(types.Type{Kind: types.Array, Elem: p.typeOf(expr.Elt, in)})
		}
		return unnamed(types.Type{Kind: types.Slice, Elem: p.typeOf(expr.Elt, in)})
	case *ast.MapType:
		return unnamed(types.Type{Kind: types.Map, Key: p.typeOf(expr.Key, in), Elem: p.typeOf(expr.Value, in)})
	case *ast.StructType:
		return &types.Type{Name: types.Name{Name: "struct{…}"}, Kind: types.Struct, Members: p.members(expr, in)}
	case *ast.InterfaceType:
		return unnamed(types.Type{Kind: types.Interface})
	case *ast.FuncType:
		return unnamed(types.Type{Kind: types.Func})
	case *ast.ChanType:
		return unnamed(types.Type{Kind: types.Chan, Elem: p.typeOf(expr.Value, in)})
	case *ast.IndexExpr:
		return p.instantiate(expr.X, []ast.Expr{expr.Index}, in)
	case *ast.IndexListExpr:
		return p.instantiate(expr.X, expr.Indices, in)
	}
	return unnamed(types.Type{Kind: types.Unsupported})
}

func (p *Program) lookup(name *ast.Ident, in scope) *types.Type {
	if parameter, ok := in.parameters[name.Name]; ok {
		return parameter
	}
	if in.pkg.decls[name.Name] != nil {
		return p.named(in.pkg.Path, name)
	}
	if predeclared, ok := gotypes.Universe.Lookup(name.Name).(*gotypes.TypeName); ok {
		// gengo's table of builtins is not used, because it lacks rune and maps int8 to byte.
		if basic, ok := predeclared.Type().(*gotypes.Basic); ok {
			return &types.Type{Name: types.Name{Name: name.Name}, Kind: types.Builtin, GoType: basic}
		}
		return &types.Type{Name: types.Name{Name: name.Name}, Kind: types.Interface}
	}
	for _, path := range in.dotImports {
		if pkg := p.Package(path); pkg != nil && name.IsExported() && pkg.decls[name.Name] != nil {
			return p.named(path, name)
		}
	}
	return p.named(in.pkg.Path, name)
}

func (p *Program) named(path string, name *ast.Ident) *types.Type {
	t := p.Universe.Type(types.Name{Package: path, Name: name.Name})
	if p.usedAt[t] == token.NoPos {
		p.usedAt[t] = name.Pos()
	}
	return t
}

func (p *Program) instantiate(generic ast.Expr, arguments []ast.Expr, in scope) *types.Type {
	instance := instance{generic: p.typeOf(generic, in)}
	for _, argument := range arguments {
		instance.arguments = append(instance.arguments, p.typeOf(argument, in))
	}
	t := &types.Type{Name: instance.generic.Name}
	t.Name.Name += "[…]"
	p.instances[t] = instance
	return t
}

func (p *Program) members(expr *ast.StructType, in scope) []types.Member {
	var members []types.Member
	for _, field := range expr.Fields.List {
		member := types.Member{Type: p.typeOf(field.Type, in)}
		if field.Tag != nil {
			member.Tags, _ = strconv.Unquote(field.Tag.Value) // The parser has checked it.
		}
		if len(field.Names) == 0 {
			member.Name = baseName(field.Type)
			member.Embedded = true
			members = append(members, member)
		}
		for _, name := range field.Names {
			member.Name = name.Name
			members = append(members, member)
		}
	}
	return members
}

// baseName returns the name of an embedded or receiver type.
func baseName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return baseName(expr.X)
	case *ast.IndexExpr:
		return baseName(expr.X)
	case *ast.IndexListExpr:
		return baseName(expr.X)
	case *ast.SelectorExpr:
		return expr.Sel.Name
	}
	return gotypes.ExprString(expr)
}
