package resolve

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

// Found is a kind of an input package, as --init needs it to choose among them.
type Found struct {
	Package              *load.Package
	Kind, Group, Version string
	// Type is the same for a kind and its aliases.
	Type    *types.Type
	IsAlias bool
	// LeftOut is the reason why it cannot have helpers, if there is one.
	LeftOut string
	// LacksGroup says that a run which selects it fails.
	LacksGroup bool
	// GivesWay says that it may not be served, and is left out if its names are taken.
	GivesWay bool
	// HasStates says that it declares a state other than Ready.
	HasStates bool
}

// Inventory returns the kinds of the inputs, as a flat run into the package outputPkg would find them.
func Inventory(program *load.Program, outputPkg string) []Found {
	r := newResolver(program, Options{OutputPkg: outputPkg})
	r.findCandidates()
	var all []Found
	for _, c := range r.candidates {
		found := Found{
			Package: c.pkg, Kind: c.decl.Name, Version: r.version(c.home), Type: c.object.Resolved, IsAlias: c.decl != c.homeDecl,
			LeftOut:   cmp.Or(c.leftOut, r.cannotImport(outputPkg, c.pkg.Path), r.lacksGroup(c)),
			HasStates: slices.ContainsFunc(c.declared, func(m stateMarker) bool { return m.Name.Text != "Ready" }),
		}
		var hasGroup bool
		if found.Group, hasGroup = r.group(c.home); !hasGroup && found.LeftOut == "" {
			found.LeftOut = "its package has no API group, such as a // +groupName=example.com comment gives"
			found.LacksGroup = true
		}
		standing, _ := r.standing(c)
		found.GivesWay = standing < served
		all = append(all, found)
	}
	return all
}

// GroupPrefix returns what tells a kind from its namesake in another group: "Batch" for batch.example.com.
func GroupPrefix(group string) string {
	label, _, _ := strings.Cut(group, ".")
	return cmp.Or(strings.TrimLeft(model.CamelCase(label), "0123456789"), "Core")
}
