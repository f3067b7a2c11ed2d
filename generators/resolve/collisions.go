package resolve

import (
	"cmp"
	"fmt"
	"go/token"

	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

// source is the origin of a generated name: a kind, or a state declared on it.
type source struct {
	candidate *candidate
	state     string
	pos       token.Position
}

func (s source) String() string {
	if s.state != "" {
		return fmt.Sprintf("state %s of %s", s.state, s.candidate)
	}
	return s.candidate.String()
}

// checkNames reports generated names that collide with each other or with a name in another file of the package. Two
// sources whose names collide are reported once, however many names they share. A yielding function in another
// run's file is displaced instead, so that the order of the runs does not matter.
func (r *resolver) checkNames(pkg *model.Package, candidates []*candidate, neighbours *load.Neighbours) {
	pkg.Displaced = map[string][]string{}
	owners := map[string]source{}
	reported := map[[2]source]bool{}
	once := func(pair [2]source) bool {
		defer func() { reported[pair] = true }()
		return !reported[pair]
	}
	for _, c := range candidates {
		for _, id := range pkg.Identifiers(c.kind) {
			this := source{candidate: c, pos: cmp.Or(c.includedAt, c.decl.Pos)}
			if pos, declared := c.statePos[id.State]; declared {
				this.state = id.State.Name
				this.pos = pos
			}
			if other, taken := owners[id.Name]; taken && once([2]source{this, other}) {
				r.reportCollision(id.Name, this, other)
			}
			owners[id.Name] = this

			existing, taken := neighbours.Declared[id.Name]
			if taken && existing.Yields {
				klog.V(1).Infof("Removing %s from %s: it gives way to that of %s", id.Name, fault.ShortPath(existing.Pos.Filename), this)
				pkg.Displaced[existing.Pos.Filename] = append(pkg.Displaced[existing.Pos.Filename], id.Name)
				continue
			}
			// If another run generates the same kind, all its names collide, and one report is enough. Each
			// hand-written name is reported, because each needs its own fix.
			if taken && (!existing.Generated || once([2]source{this})) {
				remedy := "remove or rename it, or leave its family out of --helpers, or " + c.renameRemedy()
				if existing.Generated && c.included {
					remedy = "delete that file if it is left from an earlier run; +waiter:include applies to every run, so if there are several, name the package on one's command line instead"
				} else if existing.Generated {
					remedy = "delete that file if it is left from an earlier run, or " + c.renameRemedy()
				}
				r.faults.Add(existing.Pos, fmt.Sprintf("%s is declared here and would be generated for %s (%s)", id.Name, this, fault.Where(this.pos)), remedy)
			}
		}
	}
}

func (r *resolver) reportCollision(name string, this, other source) {
	if this.state == "" && (other.state != "" || other.candidate.included && !this.candidate.included) {
		this, other = other, this // Report it at a marker, where a name is easiest to change.
	}
	remedy := this.candidate.renameRemedy()
	switch {
	case this.candidate == other.candidate:
		remedy = "rename the state"
	case this.state != "":
		remedy = "rename the state, or " + remedy
	}
	if this.candidate.pkg != other.candidate.pkg {
		remedy += ", or use --layout versioned"
	}
	r.faults.Add(this.pos, fmt.Sprintf("%s would be generated for both %s and %s (%s)", name, this, other, fault.Where(other.pos)), remedy)
}

func (c *candidate) renameRemedy() string {
	if c.included {
		return fmt.Sprintf("rename this one, as in +waiter:include:package=%s,kinds={%s=%s}", c.pkg.Path, c.decl.Name, GroupPrefix(c.kind.Group)+c.kind.Name)
	}
	return fmt.Sprintf("list the kinds with --kinds and rename this one, as in %s=%s", c.qualifiedName(), c.kind.Name+model.CamelCase(c.kind.Version))
}

// nameShared names the functions that --controller-runtime declares once for the whole file, and checks them for
// collisions.
func (r *resolver) nameShared(pkg *model.Package, neighbours *load.Neighbours) {
	if !pkg.Has(model.FamilyClient) && !pkg.Has(model.FamilyAwait) {
		return
	}
	pkg.Reader = model.ReaderName(r.OutputFile)
	if existing, taken := neighbours.Declared[pkg.Reader]; taken {
		r.faults.Add(existing.Pos, pkg.Reader+" is declared here and would be generated for --controller-runtime", "remove it, or choose another --output-file")
	}
	if pkg.Has(model.FamilyClient) && pkg.Has(model.FamilyHandle) {
		existing, taken := neighbours.Declared[model.PredicateFilterName]
		pkg.PredicateFilter = !taken
		if taken && !existing.Generated {
			r.faults.Add(existing.Pos, model.PredicateFilterName+" is declared here and would be generated for --controller-runtime", "remove or rename it, or leave handle out of --helpers")
		}
	}
}
