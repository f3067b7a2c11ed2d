package resolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

// nameAwait checks the names that --await and --gomega add for collisions.
func (r *resolver) nameAwait(pkg *model.Package, candidates []*candidate, neighbours *load.Neighbours) {
	pkg.Gomega = r.Gomega
	pkg.That = r.Gomega && !neighbours.Declared[model.ThatName].Generated
	if pkg.That || pkg.Gomega && pkg.Has(model.FamilyAwait) {
		pkg.GomegaType = model.GomegaTypeName(r.OutputFile)
		for slices.Contains(pkg.Taken, pkg.GomegaType) { // Earlier releases did not declare it, so it gives way.
			pkg.GomegaType += "Wrapper"
		}
	}
	shared := pkg.AwaitNames()
	for _, name := range shared {
		existing, taken := neighbours.Declared[name]
		if taken && existing.Generated {
			r.faults.Add(existing.Pos, "another run has generated "+name+" in this package", "give --await to one run only, with all the kinds that it needs")
			return
		}
		if taken {
			r.faults.Add(existing.Pos, name+" is declared here and would be generated for --await or --gomega", "remove or rename it, or choose another --output-dir")
		}
	}

	pkg.TakenMethods = slices.AppendSeq(pkg.AwaitMembers(), maps.Keys(neighbours.Methods))
	for _, member := range pkg.AwaitMembers() {
		if pos, taken := neighbours.Methods[member]; taken && pkg.Has(model.FamilyAwait) {
			r.faults.Add(pos, member+" is declared here and would be generated for --await", "remove or rename it")
		}
	}

	owners := map[string]*candidate{}
	for _, c := range candidates {
		for _, id := range pkg.Identifiers(c.kind) {
			if slices.Contains(shared, id.Name) {
				r.faults.Add(c.decl.Pos, fmt.Sprintf("%s would be generated for both %s and --await", id.Name, c), c.renameRemedy())
			}
		}
		if !pkg.Has(model.FamilyAwait) {
			continue
		}
		for _, method := range c.kind.AwaitMethods() {
			switch other := owners[method]; {
			case slices.Contains(model.AwaitOwnMethods(), method):
				r.faults.Add(c.decl.Pos, fmt.Sprintf("the method %s for %s is one that Await already has", method, c), c.renameRemedy())
			case other != nil && other.kind.Name != c.kind.Name: // Two kinds of one name have been reported.
				r.faults.Add(c.decl.Pos, fmt.Sprintf("Await.%s would be generated for both %s and %s (%s)", method, c, other, fault.Where(other.decl.Pos)), c.renameRemedy())
			}
			owners[method] = c
		}
	}
}
