package resolve

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/internal/markers"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// stateMarker is a parsed +waiter: marker, with the line that it came from.
type stateMarker struct {
	markers.Marker
	line load.Marker
	// kind is the one of Kinds that this copy of the marker is for, until it has been given to that kind.
	kind rule.Word
}

func (m stateMarker) hasKind() bool {
	return m.kind.Text != ""
}

// parseMarkers parses the +waiter: markers among the lines. It reports and drops the malformed ones, and returns a
// copy of a marker for each kind that it names. It leaves out +waiter:include, which is read before anything is loaded.
func (r *resolver) parseMarkers(lines []load.Marker) []stateMarker {
	var parsed []stateMarker
	for _, line := range lines {
		if !markers.IsOurs(line.Text) {
			continue
		}
		marker, err := markers.Parse(line.Text)
		if err != nil {
			r.faults.Add(line.At(err.Offset), err.Cause, err.Remedy)
			continue
		}
		if len(marker.Kinds) == 0 && marker.Include == nil {
			parsed = append(parsed, stateMarker{Marker: marker, line: line})
		}
		for _, kind := range marker.Kinds {
			parsed = append(parsed, stateMarker{Marker: marker, line: line, kind: kind})
		}
	}
	return parsed
}

// readTypeMarkers applies the markers on a kind.
func (r *resolver) readTypeMarkers(c *candidate) {
	for _, marker := range r.parseMarkers(c.markers()) {
		if marker.Skip {
			c.leftOut = "it is marked +waiter:skip"
		} else {
			c.declared = append(c.declared, marker)
		}
	}
}

// rejectMarkers reports markers that are not on a kind. It allows those with kind=, because this package may be the
// output package of this run or of another.
func (r *resolver) rejectMarkers(lines []load.Marker, cause string) {
	for _, marker := range r.parseMarkers(lines) {
		if !marker.hasKind() {
			r.faults.Add(marker.line.Pos, cause, "put it above a kind's type, or declare the state in the output package with kind=")
		}
	}
}

// rejectOutputMarkers reports kind= markers in an input package that name one of its own kinds. Such markers are read
// only from the output package, so they would otherwise be silently ignored.
func (r *resolver) rejectOutputMarkers(pkg *load.Package) {
	if pkg.Path == r.OutputPkg || r.Versioned && strings.HasPrefix(pkg.Path, r.OutputPkg+"/") {
		return
	}
	for _, marker := range r.parseMarkers(pkg.Markers) {
		for _, c := range r.matches(parseReference(marker.kind.Text)) {
			if c.pkg == pkg {
				r.rejectKindKey(marker, c)
			}
		}
	}
}

func (r *resolver) rejectKindKey(marker stateMarker, c *candidate) {
	r.faults.Add(marker.line.At(marker.Kinds[0].Offset), "kind= is only for markers in the output package", "remove it, and put the marker above the type "+c.decl.Name)
}

const unattached = "marker is not attached to a type"

// readOutputMarkers reads the kind= markers in an output directory, and adds their states to the kinds generated there.
func (r *resolver) readOutputMarkers(neighbours *load.Neighbours, importPath string, generated []*candidate) {
	r.rejectMarkers(neighbours.Markers, unattached)
	for _, name := range slices.Sorted(maps.Keys(neighbours.TypeMarkers)) {
		onType := neighbours.TypeMarkers[name]
		if _, listed := neighbours.Declared[name+"List"]; !listed && !r.isInput(importPath) {
			r.rejectMarkers(onType, notAKind(name, "there is no "+name+"List"))
		}
	}
	renamed := map[string][]*candidate{}
	byType := map[*load.Decl]*candidate{}
	for _, c := range generated {
		renamed[c.kind.Name] = append(renamed[c.kind.Name], c)
		byType[c.homeDecl] = c
	}
	for _, marker := range r.parseMarkers(neighbours.AllMarkers()) {
		if !marker.hasKind() {
			continue
		}
		ref := parseReference(marker.kind.Text)
		matches := r.matches(ref)
		if len(matches) == 0 && ref.qualifier == "" {
			matches = renamed[ref.name]
		}
		if len(matches) == 0 && !r.isForAnotherRun(ref, neighbours) {
			r.faults.Add(marker.line.At(marker.kind.Offset), fmt.Sprintf("%q is not a kind of the input packages", ref),
				r.suggestKind(ref)+" (if another run generates it, qualify it, as in apps/v1.Deployment)")
		}
		applied := false
		for _, match := range matches {
			if c := byType[match.homeDecl]; c != nil {
				applied = true
				c.declared = append(c.declared, stateMarker{Marker: marker.Marker, line: marker.line})
			}
		}
		if !applied {
			klog.V(1).Infof("Passing over the state at %s: this run does not generate %q there", fault.Where(marker.line.Pos), ref)
		}
	}
}

// isForAnotherRun reports whether a kind that is not among the inputs is probably generated into the same directory by
// another run of waiter-gen. If not, it is taken to be misspelt.
func (r *resolver) isForAnotherRun(ref reference, neighbours *load.Neighbours) bool {
	if ref.qualifier == "" {
		return neighbours.Declared[model.VarName(ref.name)].Generated
	}
	if slices.ContainsFunc(r.program.Inputs, func(pkg *load.Package) bool { return ref.covers(pkg.Path) }) {
		return false
	}
	return neighbours.OtherRuns || len(r.byName[ref.name]) == 0
}

func notAKind(name, whyNot string) string {
	return fmt.Sprintf("marker is on %s, which is not a kind: %s", name, whyNot)
}

// declareStates checks a kind's declared states and names its predicates.
func (r *resolver) declareStates(c *candidate, pkg *model.Package) {
	k := c.kind
	c.statePos = map[*model.State]token.Position{}
	first := map[string]token.Position{}
	slices.SortStableFunc(c.declared, func(a, b stateMarker) int { return strings.Compare(a.Name.Text, b.Name.Text) })
	for _, marker := range c.declared {
		name := marker.Name.Text
		pos := marker.line.Pos
		if marker.hasKind() {
			if c.pkg.Path != pkg.Path {
				r.rejectKindKey(marker, c)
			}
			continue
		}
		if earlier, declared := first[name]; declared {
			if earlier != pos {
				r.faults.Add(pos, fmt.Sprintf("state %s of %s is already declared at %s", name, c.decl.Name, fault.Where(earlier)), "keep one")
			}
			continue
		}
		first[name] = pos
		state := &model.State{Name: name, Func: k.Name + "Is" + name, Rule: marker.Rule.String()}
		r.checkRule(c, marker)
		c.statePos[state] = pos
		if name == "Ready" {
			k.Ready = state
		} else {
			k.States = append(k.States, state)
		}
	}
	if k.Ready == nil {
		klog.V(1).Infof("No Ready helper for %s: its status has no conditions; declare +waiter:state:name=Ready", c)
		return
	}
	k.Ready.Func = pkg.ReadyFunc(k)
}

// warnOfUnusedStates warns of a declared state that gets no predicate, as when it is added after --init chose the families.
func (r *resolver) warnOfUnusedStates(c *candidate, pkg *model.Package, neighbours *load.Neighbours) {
	if !pkg.Has(model.FamilyAwait) || pkg.Has(model.FamilyState) {
		return
	}
	for _, state := range c.kind.States {
		if _, declared := neighbours.Declared[state.Func]; !declared {
			r.faults.Warn(c.statePos[state], state.Func+" is not generated", "add state to --helpers, in the go:generate line or the script that runs waiter-gen")
		}
	}
}

// checkRule checks a marker's terms against the types and constants of one kind.
func (r *resolver) checkRule(c *candidate, marker stateMarker) {
	mistakes := rule.Check(marker.Rule, r.walker.Describe(c.object))
	for _, mistake := range mistakes {
		cause := mistake.Cause
		if len(marker.Kinds) > 1 {
			cause = "for " + c.qualifiedName() + ", " + cause
		}
		r.faults.Add(marker.line.At(mistake.Offset), cause, mistake.Remedy)
	}
	if len(mistakes) == 0 {
		r.warnOfNearMisses(c, marker)
	}
}
