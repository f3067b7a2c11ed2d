package setup

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
)

// source is what a module's hand-written files say, whatever their build tags: an end-to-end suite often has one.
type source struct {
	imports map[string]bool
	// uses counts the mentions of other packages' names.
	uses map[use]int
	// resources holds the calls such as CoreV1().Pods(ns), by which a clientset's user need never name a kind's type.
	resources map[use]bool
	tests     []*file
	// modFiles are the go.mod files below the module, and others such as tools.mod.
	modFiles []string
}

type use struct{ pkg, name string }

type file struct {
	path   string
	src    []byte
	fset   *token.FileSet
	syntax *ast.File
	// imports maps import paths to local names.
	imports map[string]string
}

func readSource(m *load.Module) (*source, error) {
	s := &source{imports: map[string]bool{}, uses: map[use]int{}, resources: map[use]bool{}}
	var faults fault.List
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// What cannot be read, such as a container's data directory, is not source. The separator follows a link to the module.
	_ = filepath.WalkDir(m.Dir+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		switch name = filepath.Clean(name); {
		case err != nil || name == m.Dir:
		case entry.IsDir() && load.IsOutsideWildcards(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() && exists(filepath.Join(name, "go.mod")):
			s.modFiles = append(s.modFiles, filepath.Join(name, "go.mod"))
			return fs.SkipDir
		case entry.IsDir() || load.IsOutsideWildcards(entry.Name()):
		case filepath.Ext(name) == ".mod" && entry.Name() != "go.mod":
			s.modFiles = append(s.modFiles, name)
		case filepath.Ext(name) == ".go":
			group.Go(func() error {
				if f := readFile(name, &faults); f != nil {
					mu.Lock()
					defer mu.Unlock()
					s.add(f)
				}
				return nil
			})
		}
		return nil
	})
	_ = group.Wait() // Each returns nil.
	slices.SortFunc(s.tests, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	return s, faults.Err()
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// readFile returns nil for a file that is generated, that no build has, or that does not parse.
func readFile(name string, faults *fault.List) *file {
	src, err := os.ReadFile(name)
	if err != nil {
		return nil
	}
	f := &file{path: name, src: src, fset: token.NewFileSet(), imports: map[string]string{}}
	if head, err := parser.ParseFile(f.fset, name, src, parser.PackageClauseOnly|parser.ParseComments); err == nil && (ast.IsGenerated(head) || load.IsIgnored(head)) {
		return nil
	}
	if f.syntax, err = parser.ParseFile(f.fset, name, src, parser.SkipObjectResolution); err != nil {
		if built, _ := build.Default.MatchFile(filepath.Split(name)); built {
			load.ReportSyntax(name, err, faults)
		}
		return nil
	}
	for _, spec := range f.syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		local := usualName(importPath)
		if spec.Name != nil {
			local = spec.Name.Name
		}
		if f.imports[importPath] != "." && (local != "_" || f.imports[importPath] == "") {
			f.imports[importPath] = local
		}
	}
	return f
}

// usualName returns the name of a package that is imported without one.
func usualName(importPath string) string {
	switch importPath {
	case ginkgoPkg:
		return "ginkgo"
	case controllerRuntimePkg:
		return "controllerruntime"
	}
	return path.Base(importPath)
}

// callee returns the imported name that an expression such as client.New stands for.
func (f *file) callee(expr ast.Expr) (use, bool) {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		if qualifier, ok := selector.X.(*ast.Ident); ok {
			for importPath, local := range f.imports {
				if local == qualifier.Name {
					return use{importPath, selector.Sel.Name}, true
				}
			}
		}
	}
	return use{}, false
}

// groupClient matches a clientset's method for one group and version, such as AppsV1.
var groupClient = regexp.MustCompile(`^([A-Z]\w+)(V\d+(?:(?:alpha|beta)\d+)?)$`)

func (s *source) add(f *file) {
	for importPath := range f.imports {
		s.imports[importPath] = true
	}
	if strings.HasSuffix(f.path, "_test.go") {
		s.tests = append(s.tests, f)
	}
	for node := range ast.Preorder(f.syntax) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if name, ok := f.callee(selector); ok {
			s.uses[name]++
		} else if call, ok := selector.X.(*ast.CallExpr); ok {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok {
				if match := groupClient.FindStringSubmatch(method.Sel.Name); match != nil {
					s.resources[use{builtinAPIs + strings.ToLower(match[1]+"/"+match[2]), selector.Sel.Name}] = true
				}
			}
		}
	}
}

// importsBelow reports whether a file imports the package, or one below it.
func (s *source) importsBelow(root string) bool {
	for importPath := range s.imports {
		if isBelow(importPath, root) {
			return true
		}
	}
	return false
}

func isBelow(importPath, root string) bool {
	return strings.HasPrefix(importPath+"/", root+"/")
}

// mentions counts the uses of a kind: by its type, its list's, or a clientset's method for it.
func (s *source) mentions(pkg, kind string) int {
	count := s.uses[use{pkg, kind}] + s.uses[use{pkg, kind + "List"}]
	for _, plural := range []string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"} {
		if s.resources[use{pkg, plural}] {
			count++
		}
	}
	return count
}
