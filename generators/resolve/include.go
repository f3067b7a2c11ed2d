package resolve

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/internal/markers"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/internal/spelling"
)

// Include is a parsed +waiter:include.
type Include struct {
	load.Include
	kinds []markers.IncludedKind
	line  load.Marker
}

// ParseIncludes returns the +waiter:include markers among the lines, or a fault for each that is malformed.
func ParseIncludes(lines []load.Marker) ([]Include, error) {
	var includes []Include
	var faults fault.List
	for _, line := range lines {
		if !markers.IsInclude(line.Text) {
			continue
		}
		marker, err := markers.Parse(line.Text)
		if err != nil {
			faults.Add(line.At(err.Offset), err.Cause, err.Remedy)
			continue
		}
		path := marker.Include.Package
		includes = append(includes, Include{load.Include{Path: path.Text, Pos: line.At(path.Offset)}, marker.Include.Kinds, line})
	}
	return includes, faults.Err()
}

// include marks the kinds that a marker asks for.
func (r *resolver) include(include Include) {
	pkg := r.program.Package(include.Path)
	if pkg == nil {
		r.faults.Add(include.Pos, "cannot load "+include.Path, "check the path")
		return
	}
	own := slices.DeleteFunc(slices.Clone(r.candidates), func(c *candidate) bool { return c.pkg != pkg })
	var usable []string
	for _, c := range own {
		if c.leftOut == "" {
			usable = append(usable, c.decl.Name)
		}
	}
	switch {
	case len(own) == 0:
		r.faults.Add(include.Pos, "no kinds in "+pkg.Path, "name a package with types that embed metav1.ObjectMeta and have a <Kind>List (-v=1 explains near misses)")
		return
	case len(include.kinds) > 0:
	case len(usable) == 0:
		r.faults.Add(include.Pos, fmt.Sprintf("every kind in %s is left out, such as %s: %s", pkg.Path, own[0].decl.Name, own[0].leftOut), "remove the marker")
	default:
		for _, c := range own {
			c.included = true
			c.includedAt = cmp.Or(c.includedAt, include.Pos)
		}
	}

	for _, entry := range include.kinds {
		name, pos := entry.Kind.Text, include.line.At(entry.Kind.Offset)
		i := slices.IndexFunc(own, func(c *candidate) bool { return c.decl.Name == name })
		switch {
		case i < 0 && pkg.Decl(name) != nil:
			_, whyNot := r.candidate(pkg, pkg.Decl(name))
			r.faults.Add(pos, fmt.Sprintf("%s is not a kind: %s", name, whyNot), "take it out of kinds")
		case i < 0:
			r.faults.Add(pos, fmt.Sprintf("%s has no kind %q", pkg.Path, name), spelling.Suggest(name, usable, "take it out of kinds"))
		case own[i].leftOut != "":
			r.faults.Add(pos, fmt.Sprintf("%s cannot have helpers: %s", name, own[i].leftOut), "take it out of kinds")
		default:
			c := own[i]
			c.included, c.includedAt, c.singledOut = true, pos, true
			if entry.Rename.Text != "" {
				r.rename(c, entry.Rename.Text, pos)
			}
		}
	}
}

// rejectIncludesInAPI reports the +waiter:include markers of a package that has kinds, unless a run writes there.
func (r *resolver) rejectIncludesInAPI(pkg *load.Package) {
	lines := slices.DeleteFunc(packageMarkers(pkg), func(line load.Marker) bool { return !markers.IsInclude(line.Text) })
	if len(lines) == 0 || pkg.Path == r.OutputPkg || !slices.ContainsFunc(r.candidates, func(c *candidate) bool { return c.pkg == pkg }) {
		return
	}
	if !load.ReadNeighbours(filepath.Dir(lines[0].Pos.Filename), "", nil, &fault.List{}).OtherRuns {
		r.rejectIncludes(lines)
	}
}

// rejectIncludes reports the +waiter:include markers among lines where they would have no effect.
func (r *resolver) rejectIncludes(lines []load.Marker) {
	for _, line := range lines {
		if markers.IsInclude(line.Text) {
			r.faults.Add(line.Pos, "+waiter:include is read only in the output directory", "move it to a Go file in "+fault.ShortPath(r.OutputDir))
		}
	}
}
