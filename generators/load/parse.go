package load

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/internal/stamp"
)

// Decl is a type declaration.
type Decl struct {
	Name    string
	Pos     token.Position
	Generic bool
	// Markers are the marker lines in its doc comment and in the comment block above that.
	Markers []Marker

	spec *ast.TypeSpec
	file *file
}

// file is the scope in which a declaration's names are looked up.
type file struct {
	pkg        *Package
	imports    map[string]string // local name to import path
	dotImports []string
}

// value is the expression that initialises a constant or variable.
type value struct {
	expr ast.Expr
	typ  ast.Expr // nil unless the declaration has one
	file *file
}

func (p *Program) parse(pkg *Package) {
	pkg.parsed = true
	pkg.decls = map[string]*Decl{}
	pkg.values = map[string]value{}
	pkg.functions = map[string]bool{}
	pkg.methods = map[string]map[string]*types.Type{}
	var firstFile string
	for _, name := range pkg.listed.GoFiles {
		src, err := os.ReadFile(name)
		if err != nil {
			p.Faults.Add(token.Position{}, err.Error(), "make the file readable")
			continue
		}
		if !worthParsing(name, src) {
			continue
		}
		syntax, err := parseFile(p.fset, name, src)
		if err != nil {
			ReportSyntax(name, err, p.Faults)
			continue
		}
		if firstFile == "" {
			// go list may have taken the package name from a stale generated file, so use the one in the source.
			firstFile = name
			pkg.Name = syntax.Name.Name
		} else if syntax.Name.Name != pkg.Name {
			p.Faults.Add(p.fset.Position(syntax.Name.Pos()),
				fmt.Sprintf("package %s differs from package %s in %s", syntax.Name.Name, pkg.Name, filepath.Base(firstFile)), "give them one name")
		}
		p.addFile(pkg, syntax)
	}
}

// worthParsing reports whether a file can hold anything that the generator needs. It is false for waiter-gen's own
// output, and for generated files that declare neither a type nor an API group. Skipping those saves time, because
// deepcopy and protobuf code is most of an API package.
func worthParsing(name string, src []byte) bool {
	head := src[:min(len(src), 4096)]
	generated := strings.Contains(filepath.Base(name), "generated") || bytes.Contains(head, []byte("DO NOT EDIT"))
	if generated && !slices.ContainsFunc(declarationHints, func(hint []byte) bool { return bytes.Contains(src, hint) }) {
		return false
	}
	return !stamp.IsGenerated(src)
}

// declarationHints are signs that a generated file declares a type or an API group.
var declarationHints = [][]byte{
	[]byte("\ntype "), []byte("+groupName"), []byte("const GroupName"), []byte("\n\tGroupName "), []byte("schema.GroupVersion{"),
}

func parseFile(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
	// The parser accepts a byte order mark, but counts it in the columns of the first line.
	src = bytes.TrimPrefix(src, []byte("\ufeff"))
	return parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
}

// ReportSyntax reports a file's first syntax error. The rest usually follow from it.
func ReportSyntax(name string, err error, faults *fault.List) {
	pos := token.Position{Filename: name}
	cause := err.Error()
	if list := (scanner.ErrorList{}); errors.As(err, &list) && len(list) > 0 {
		pos = list[0].Pos
		cause = list[0].Msg
	}
	faults.Add(pos, cause, "fix the syntax error")
}

func (p *Program) addFile(pkg *Package, syntax *ast.File) {
	scope := &file{pkg: pkg, imports: map[string]string{}}
	for _, spec := range syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		name := path.Base(importPath)
		if imported := pkg.listed.Imports[importPath]; imported != nil && imported.Name != "" {
			importPath = imported.ID
			name = imported.Name
		}
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == "." {
			scope.dotImports = append(scope.dotImports, importPath)
		} else {
			scope.imports[name] = importPath
		}
	}

	for _, decl := range syntax.Decls {
		if method, ok := decl.(*ast.FuncDecl); ok && method.Recv.NumFields() == 1 {
			receiver := baseName(method.Recv.List[0].Type)
			if pkg.methods[receiver] == nil {
				pkg.methods[receiver] = map[string]*types.Type{}
			}
			pkg.methods[receiver][method.Name.Name] = &types.Type{Kind: types.Func}
		} else if ok {
			pkg.functions[method.Name.Name] = true
		}
	}

	onType, loose := fileMarkers(p.fset, syntax)
	pkg.Markers = append(pkg.Markers, loose...)
	for spec := range specs(syntax) {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			decl := &Decl{
				Name: spec.Name.Name, Pos: p.fset.Position(spec.Name.Pos()), Generic: spec.TypeParams != nil,
				Markers: onType[spec], spec: spec, file: scope,
			}
			pkg.Decls = append(pkg.Decls, decl)
			pkg.decls[decl.Name] = decl
		case *ast.ValueSpec:
			if len(spec.Names) == len(spec.Values) {
				for i, name := range spec.Names {
					pkg.values[name.Name] = value{expr: spec.Values[i], typ: spec.Type, file: scope}
				}
			}
		}
	}
}

// specs yields a file's top-level imports, constants, variables and types.
func specs(syntax *ast.File) iter.Seq[ast.Spec] {
	return func(yield func(ast.Spec) bool) {
		for _, decl := range syntax.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok {
				for _, spec := range decl.Specs {
					if !yield(spec) {
						return
					}
				}
			}
		}
	}
}
