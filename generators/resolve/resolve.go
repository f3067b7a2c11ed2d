// Package resolve finds the kinds in the loaded packages, applies --kinds, checks markers against Go types and
// generated names against each other, and builds the model of each output package. Every mistake in the input is
// reported here or by package load, so rendering has none to report.
//
// It is a stage of the waiter-gen command, not a public API.
package resolve

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/generators/internal/access"
	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/internal/stamp"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

// Options says what to generate, and where.
type Options struct {
	// OutputDir is absolute, and OutputPkg is its import path.
	OutputDir, OutputPkg, OutputFile string
	Versioned                        bool
	// Kinds selects among the packages of the command line, and all their kinds if it is empty.
	Kinds    []Selection
	Includes []Include
	Families []model.Family
	Gomega   bool
	// BuildTags are those that the output's build constraint asks for.
	BuildTags []string
}

// resolver holds the state of one call to Packages or ReadyRules.
type resolver struct {
	Options
	program *load.Program
	faults  *fault.List
	walker  *access.Walker

	candidates    []*candidate
	byName        map[string][]*candidate
	subdirs       map[*load.Package]string // each input's directory in a versioned layout
	groupVersions map[*load.Package]groupVersion
	skipped       map[*load.Package]bool // by controller-gen
	importCache   map[[2]string]bool
	statusKinds   map[*load.Package][]string
}

func newResolver(program *load.Program, options Options) *resolver {
	return &resolver{
		Options: options, program: program, faults: program.Faults,
		byName:        map[string][]*candidate{},
		walker:        access.NewWalker(program),
		groupVersions: map[*load.Package]groupVersion{},
		skipped:       map[*load.Package]bool{},
		importCache:   map[[2]string]bool{},
		statusKinds:   map[*load.Package][]string{},
	}
}

// Packages returns the packages to generate. It adds mistakes to program.Faults, and the result must not be rendered if
// there are any.
func Packages(program *load.Program, options Options) []*model.Package {
	faults := program.Faults
	r := newResolver(program, options)
	r.findCandidates()
	if r.Versioned {
		r.subdirs = r.versionedSubdirs()
	}
	for _, c := range r.candidates {
		c.leftOut = cmp.Or(c.leftOut, r.cannotImport(path.Join(r.OutputPkg, r.subdirs[c.pkg]), c.pkg.Path), r.lacksGroup(c))
	}
	r.reportOtherModules()
	selected := r.selectKinds()
	if r.Versioned {
		// Markers in the root of a versioned layout apply to every package below it.
		r.readOutputMarkers(load.ReadNeighbours(r.OutputDir, r.OutputFile, r.BuildTags, faults), r.OutputPkg, selected)
	}

	bySubdir := map[string][]*candidate{}
	for _, c := range selected {
		bySubdir[r.subdirs[c.pkg]] = append(bySubdir[r.subdirs[c.pkg]], c)
	}
	var packages []*model.Package
	for _, subdir := range slices.Sorted(maps.Keys(bySubdir)) {
		if pkg := r.buildPackage(subdir, bySubdir[subdir]); len(pkg.Kinds) > 0 {
			packages = append(packages, pkg)
		}
	}
	if len(packages) == 0 && faults.Err() == nil {
		r.reportNothing(selected)
	}
	if faults.Err() == nil {
		r.warnOfIdlePatterns()
	}
	return packages
}

func (r *resolver) findCandidates() {
	for _, pkg := range r.program.Inputs {
		r.rejectMarkers(pkg.Markers, unattached)
		// Sort by name, so that moving a type to another file does not change the output.
		for _, decl := range slices.SortedFunc(slices.Values(pkg.Decls), func(a, b *load.Decl) int { return cmp.Compare(a.Name, b.Name) }) {
			c, whyNot := r.candidate(pkg, decl)
			if c == nil {
				r.rejectMarkers(decl.Markers, notAKind(decl.Name, whyNot))
				if pkg.Decl(decl.Name+"List") != nil {
					klog.V(1).Infof("Leaving out %s.%s: %s", pkg.Path, decl.Name, whyNot)
				}
				continue
			}
			r.readTypeMarkers(c)
			r.candidates = append(r.candidates, c)
			r.byName[decl.Name] = append(r.byName[decl.Name], c)
		}
		r.rejectOutputMarkers(pkg)
		r.rejectIncludesInAPI(pkg)
	}
}

func (r *resolver) isInput(importPath string) bool {
	return slices.ContainsFunc(r.program.Inputs, func(pkg *load.Package) bool { return pkg.Path == importPath })
}

// versionedSubdirs returns the output directory of each input that has kinds: its import path relative to the common
// parent of all such inputs. It ignores --kinds and +waiter:skip, so that changing them does not move generated files.
func (r *resolver) versionedSubdirs() map[*load.Package]string {
	subdirs := map[*load.Package]string{}
	var parent []string
	for _, c := range r.candidates {
		if _, done := subdirs[c.pkg]; done {
			continue
		}
		dir := c.pkg.Path
		if base := path.Base(dir); !versionLike.MatchString(base) {
			if version := r.version(c.pkg); versionLike.MatchString(version) {
				dir += "/" + version
			}
		}
		elements := strings.Split(dir, "/")
		if elements = elements[:len(elements)-1]; len(subdirs) == 0 {
			parent = elements
		}
		for len(parent) > len(elements) || !slices.Equal(parent, elements[:len(parent)]) {
			parent = parent[:len(parent)-1]
		}
		subdirs[c.pkg] = dir
	}
	for pkg, dir := range subdirs {
		subdirs[pkg] = path.Join(strings.Split(dir, "/")[len(parent):]...)
	}
	return subdirs
}

func (r *resolver) buildPackage(subdir string, candidates []*candidate) *model.Package {
	pkg := &model.Package{Path: path.Join(r.OutputPkg, subdir), Dir: filepath.Join(r.OutputDir, filepath.FromSlash(subdir)), Families: r.Families}
	if r.Versioned {
		pkg.Origin = &stamp.Origin{Source: candidates[0].pkg.Path, Subdir: subdir}
	}
	neighbours := load.ReadNeighbours(pkg.Dir, r.OutputFile, r.BuildTags, r.faults)
	pkg.Name = cmp.Or(neighbours.PackageName, model.PackageName(pkg.Path))
	pkg.Taken = slices.Collect(maps.Keys(neighbours.Declared))
	r.readOutputMarkers(neighbours, pkg.Path, candidates)
	if subdir != "" {
		r.rejectIncludes(neighbours.AllMarkers())
	}

	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.kind.Name, b.kind.Name) })
	// Most collisions show in the names alone, and a kind that gives way now draws no faults or warnings.
	candidates = r.giveWay(pkg, candidates)
	for _, c := range candidates {
		gv := r.groupVersion(c)
		c.kind.Group = gv.group
		c.kind.Version = gv.version
		c.kind.Kind = c.homeDecl.Name
		r.readScope(c)
		r.readStatus(c, pkg.Path)
		r.declareStates(c, pkg)
	}
	candidates = r.giveWay(pkg, candidates)
	dropTakenNames(pkg, candidates, neighbours)
	for _, c := range candidates {
		r.warnIfNeverReady(c, pkg)
		r.warnOfUnusedStates(c, pkg, neighbours)
		if len(pkg.Identifiers(c.kind)) > 0 {
			pkg.Kinds = append(pkg.Kinds, c.kind)
		}
	}
	r.checkNames(pkg, candidates, neighbours)
	r.nameShared(pkg, neighbours)
	r.nameAwait(pkg, candidates, neighbours)
	return pkg
}

// reportOtherModules reports the modules that the patterns did not reach: as warnings, unless there is nothing else to
// generate.
func (r *resolver) reportOtherModules() {
	report := r.faults.Add
	if slices.ContainsFunc(r.candidates, func(c *candidate) bool { return c.leftOut == "" }) {
		report = r.faults.Warn
	}
	for _, f := range r.program.OtherModules {
		report(f.Pos, f.Cause, f.Remedy)
	}
}

// reportNothing explains why the run has nothing to generate.
func (r *resolver) reportNothing(selected []*candidate) {
	if len(selected) > 0 {
		r.faults.Add(token.Position{}, "none of the kinds has a helper in the chosen families", "add to --helpers")
		return
	}
	inputs := fmt.Sprintf("the %d input packages", len(r.program.Inputs))
	if len(r.program.Inputs) == 1 {
		inputs = r.program.Inputs[0].Path
	}
	if len(r.candidates) > 0 {
		c := r.candidates[0]
		r.faults.Add(token.Position{}, fmt.Sprintf("every kind in %s is left out, such as %s: %s", inputs, c.decl.Name, c.leftOut), "-v=1 gives the reason for each")
		return
	}
	r.faults.Add(token.Position{}, "no kinds in "+inputs,
		"name packages with types that embed metav1.ObjectMeta and have a <Kind>List, as in ./api/... (-v=1 explains near misses)")
}
