// Package load reads Go packages into a gengo Universe without type-checking them. It runs go list once, parses the
// input packages, and parses a dependency only when one of its types is needed. That is much faster than gengo's
// parser, and it accepts packages that do not compile yet, such as those that call helpers not yet generated.
//
// It is a stage of the waiter-gen command, not a public API.
package load

import (
	"cmp"
	"go/token"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"
	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
)

// Program is the input packages and whatever they import. It is not safe for concurrent use.
type Program struct {
	// Inputs are the packages that the patterns matched, sorted by import path.
	Inputs []*Package
	// Universe holds the named types met so far. A type has only its name until it is passed to Resolve.
	Universe types.Universe
	// Faults collects the mistakes found while resolving types. The later stages add theirs to it.
	Faults *fault.List
	// OtherModules describes the API packages that a pattern left out because they are in another module.
	OtherModules []fault.Fault
	// Patterns are those of the command line.
	Patterns []Pattern

	fset       *token.FileSet
	packages   map[string]*Package
	resolved   map[*types.Type]*types.Type
	instances  map[*types.Type]instance
	usedAt     map[*types.Type]token.Pos
	resolving  int
	identities map[*types.Type]Identity
	spellings  map[string]Identity
}

// Package is one Go package.
type Package struct {
	Path, Name string
	// Decls are its type declarations, in source order.
	Decls []*Decl
	// Markers are its marker lines that are not on a type.
	Markers []Marker
	// OnlyIncluded says that it is an input because of a +waiter:include marker, and no pattern matches it.
	OnlyIncluded bool

	listed    *packages.Package
	parsed    bool
	decls     map[string]*Decl
	values    map[string]value
	functions map[string]bool
	// constants is nil until it is first asked for.
	constants []Constant
	// methods holds the names of each type's methods. It lacks those in the files that worthParsing skips.
	methods map[string]map[string]*types.Type
	// marshallers names the types that write their own JSON. It is nil until it is first asked for.
	marshallers map[string]bool
}

// Decl returns the declaration of the named type, or nil.
func (pkg *Package) Decl(name string) *Decl {
	return pkg.decls[name]
}

// ModulePath returns the path of the package's module, or "" for the standard library.
func (pkg *Package) ModulePath() string {
	if pkg.listed.Module == nil {
		return ""
	}
	return pkg.listed.Module.Path
}

// Has reports whether the package declares a function, constant or variable of that name.
func (pkg *Package) Has(name string) bool {
	_, isValue := pkg.values[name]
	return isValue || pkg.functions[name]
}

// Pattern is a go list pattern, with the inputs that it matches.
type Pattern struct {
	Text     string
	Packages []*Package
}

// Include is a package that a marker adds to the inputs.
type Include struct {
	Path string
	Pos  token.Position
}

// Packages loads the packages that match the go list patterns, and those included. It fails if one is missing or does
// not parse.
func Packages(patterns []string, includes ...Include) (*Program, error) {
	all := slices.Clone(patterns)
	included := map[string]token.Position{}
	for _, include := range includes {
		all = append(all, include.Path)
		included[include.Path] = include.Pos
	}
	roots, err := list(all, packages.NeedImports|packages.NeedDeps|packages.NeedModule)
	if err != nil {
		return nil, err
	}
	p := &Program{
		Universe:   types.Universe{},
		fset:       token.NewFileSet(),
		Faults:     &fault.List{},
		packages:   map[string]*Package{},
		resolved:   map[*types.Type]*types.Type{},
		instances:  map[*types.Type]instance{},
		usedAt:     map[*types.Type]token.Pos{},
		identities: map[*types.Type]Identity{},
		spellings:  map[string]Identity{},
	}
	packages.Visit(roots, nil, func(listed *packages.Package) {
		p.packages[listed.ID] = &Package{Path: listed.ID, Name: listed.Name, listed: listed}
	})
	reportMissing(patterns, included, roots, p.Faults)
	for _, pattern := range patterns {
		p.OtherModules = append(p.OtherModules, otherModules(pattern, roots)...)
	}

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, root := range roots {
		pkg := p.packages[root.ID]
		_, pkg.OnlyIncluded = included[root.ID]
		p.Inputs = append(p.Inputs, pkg)
		group.Go(func() error {
			p.parse(pkg)
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), p.Faults.Err()); err != nil {
		return nil, err
	}
	slices.SortFunc(p.Inputs, func(a, b *Package) int { return cmp.Compare(a.Path, b.Path) })
	for _, text := range patterns {
		pattern := Pattern{Text: text}
		matches := matcher(normalize(text))
		for _, pkg := range p.Inputs {
			if matches(spelledLike(text, pkg.listed)) {
				pkg.OnlyIncluded = false
				pattern.Packages = append(pattern.Packages, pkg)
			}
		}
		p.Patterns = append(p.Patterns, pattern)
	}
	return p, nil
}

// Package returns the package with the import path, parsed, or nil if the inputs do not depend on it.
func (p *Program) Package(path string) *Package {
	pkg := p.packages[path]
	if pkg != nil && !pkg.parsed {
		p.parse(pkg)
	}
	return pkg
}

// Imports reports whether the package from depends on the package to, directly or not.
func (p *Program) Imports(from, to string) bool {
	if p.packages[to] == nil || from == to {
		return false
	}
	found := false
	packages.Visit([]*packages.Package{p.packages[from].listed}, func(listed *packages.Package) bool {
		found = found || listed.ID == to
		return !found
	}, nil)
	return found
}
