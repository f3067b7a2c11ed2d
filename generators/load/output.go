package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/internal/stamp"
)

// Neighbours is what an output directory holds besides the file being generated.
type Neighbours struct {
	// PackageName is empty if there are no Go files.
	PackageName string
	// Declared holds the package-level names, including those in test files and behind build tags.
	Declared map[string]Declaration
	// Methods holds the hand-written ones, as "Await.Database".
	Methods map[string]token.Position
	// Markers are the marker lines of the hand-written files that are not on a type.
	Markers []Marker
	// TypeMarkers are the marker lines on types in the hand-written files, by type name.
	TypeMarkers map[string][]Marker
	// OtherRuns reports whether waiter-gen wrote any of the files.
	OtherRuns bool
}

// AllMarkers returns the marker lines of the hand-written files, on a type or not.
func (n *Neighbours) AllMarkers() []Marker {
	all := slices.Clone(n.Markers)
	for _, name := range slices.Sorted(maps.Keys(n.TypeMarkers)) {
		all = append(all, n.TypeMarkers[name]...)
	}
	return all
}

// Declaration is where a package-level name is declared.
type Declaration struct {
	Pos       token.Position
	Generated bool // by another run of waiter-gen
	// Yields says that it is a generated function that gives way to another of its name.
	Yields bool
}

type neighbour struct {
	syntax    *ast.File
	generated bool
}

// ReadNeighbours reads the Go files of dir, which need not exist, except outputFile. tags are the build tags that
// outputFile needs.
func ReadNeighbours(dir, outputFile string, tags []string, faults *fault.List) *Neighbours {
	n := &Neighbours{Declared: map[string]Declaration{}, Methods: map[string]token.Position{}, TypeMarkers: map[string][]Marker{}}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		faults.Add(token.Position{}, err.Error(), "choose another --output-dir")
	}
	fset := token.NewFileSet()
	var files []neighbour
	bestRank := 0
	earlier := packageClause(filepath.Join(dir, outputFile))
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || name == outputFile || filepath.Ext(name) != ".go" || name[0] == '_' || name[0] == '.' {
			continue
		}
		src, err := os.ReadFile(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // This may be a link to a file that another run has yet to write.
		} else if err != nil {
			faults.Add(token.Position{}, err.Error(), "make the file readable")
			continue
		}
		file := neighbour{generated: stamp.IsGenerated(src)}
		if file.syntax, err = parseFile(fset, filepath.Join(dir, name), src); err != nil {
			if !file.generated {
				ReportSyntax(filepath.Join(dir, name), err, faults)
			}
			continue
		}
		if IsIgnored(file.syntax) {
			continue
		}
		files = append(files, file)
		if rank := file.rank(dir, name, tags, earlier); rank > bestRank {
			bestRank = rank
			n.PackageName = file.syntax.Name.Name
		}
	}
	if !strings.HasSuffix(outputFile, "_test.go") {
		n.PackageName = strings.TrimSuffix(n.PackageName, "_test")
	}
	for _, file := range files {
		n.add(fset, file)
	}
	return n
}

// rank orders files by how far their package clause can be trusted to name the output package. The highest wins.
// Among the files that need the output's tags, one in the package of the earlier output comes first, so that a rerun does
// not move a test file away from its callers.
func (f neighbour) rank(dir, name string, tags []string, earlier string) int {
	tagged := build.Default
	tagged.BuildTags = tags
	built, _ := build.Default.MatchFile(dir, name)
	builtWithTags, _ := tagged.MatchFile(dir, name)
	external := strings.HasSuffix(f.syntax.Name.Name, "_test")
	switch {
	case f.generated:
		return 1
	case built && !external:
		return 7
	case built:
		return 6
	case !builtWithTags:
		return 2
	case f.syntax.Name.Name == earlier:
		return 5
	case !external:
		return 4
	}
	return 3
}

// packageClause returns the package name in a file, or "" if that cannot be read.
func packageClause(path string) string {
	syntax, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly)
	if err != nil {
		return ""
	}
	return syntax.Name.Name
}

// IsIgnored reports whether a file has the build constraint that keeps it out of every build.
func IsIgnored(syntax *ast.File) bool {
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			if comment.Pos() < syntax.Package && strings.TrimSpace(comment.Text) == "//go:build ignore" {
				return true
			}
		}
	}
	return false
}

func (n *Neighbours) add(fset *token.FileSet, file neighbour) {
	if file.generated {
		n.OtherRuns = true
	} else {
		onType, loose := fileMarkers(fset, file.syntax)
		n.Markers = append(n.Markers, loose...)
		for spec, markers := range onType {
			n.TypeMarkers[spec.Name.Name] = append(n.TypeMarkers[spec.Name.Name], markers...)
		}
		if file.syntax.Name.Name != n.PackageName {
			return
		}
	}
	declare := func(names ...*ast.Ident) {
		for _, name := range names {
			n.Declared[name.Name] = Declaration{Pos: fset.Position(name.Pos()), Generated: file.generated}
		}
	}
	for _, decl := range file.syntax.Decls {
		function, ok := decl.(*ast.FuncDecl)
		switch {
		case !ok:
		case function.Recv != nil:
			if !file.generated {
				n.Methods[receiverOf(function)+"."+function.Name.Name] = fset.Position(function.Name.Pos())
			}
		case !file.generated || !stamp.IsYielding(function.Doc):
			declare(function.Name)
		default:
			if _, taken := n.Declared[function.Name.Name]; !taken {
				n.Declared[function.Name.Name] = Declaration{Pos: fset.Position(function.Name.Pos()), Generated: true, Yields: true}
			}
		}
	}
	for spec := range specs(file.syntax) {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			declare(spec.Name)
		case *ast.ValueSpec:
			declare(spec.Names...)
		}
	}
}

// receiverOf returns the name of a method's type.
func receiverOf(method *ast.FuncDecl) string {
	for _, receiver := range method.Recv.List {
		for node := range ast.Preorder(receiver.Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}

// ImportPath works out the import path of an absolute directory, which need not exist, from the go.mod above it.
func ImportPath(dir string) (string, error) {
	m, ok := moduleOf(dir)
	if !ok {
		return "", fmt.Errorf("no go.mod in or above %s; choose an --output-dir inside a module, or set --output-pkg", dir)
	}
	return m.importPath(dir), nil
}
