// Package model describes the packages to generate, and decides the names that generated code declares. Package resolve
// builds a model and package render prints it.
//
// It is a stage of the waiter-gen command, not a public API.
package model

import (
	"slices"

	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/internal/stamp"
)

// Package is one output package.
type Package struct {
	Name, Path, Dir string
	// Origin is set in a versioned layout.
	Origin   *stamp.Origin
	Kinds    []*Kind
	Families []Family
	// Reader names the function that adapts a controller-runtime client, if the file has one.
	Reader string
	// PredicateFilter reports whether this file declares the PredicateFilter function. When several runs write to one
	// package, only one of their files may.
	PredicateFilter bool
	// Gomega reports whether the file may name Gomega's types, and That whether it declares that function. As with
	// PredicateFilter, only one file of a package may.
	Gomega, That bool
	// GomegaType names the Gomega that the file gives to a body of assertions, if it has any.
	GomegaType string
	// TakenMethods lists the methods of Await and its handles, as "Await.List", that are hand-written or a kind's own.
	TakenMethods []string
	// Taken lists the names that the package's other files declare. An import must not use one of them.
	Taken []string
	// Displaced lists, by the path of another run's file, the yielding functions that must leave it, because this file
	// declares their names.
	Displaced map[string][]string
}

// Has reports whether the package gets a family of helpers.
func (p *Package) Has(family Family) bool {
	return slices.Contains(p.Families, family)
}

// Adds reports whether to generate a method that earlier releases lacked, and that so gives way to any other.
func (p *Package) Adds(method string) bool {
	return !slices.Contains(p.TakenMethods, method)
}

// Kind is one kind that gets helpers.
type Kind struct {
	// Name is the kind's part of its helpers' names.
	Name                 string
	Type, List           *types.Type
	Group, Version, Kind string
	ClusterScoped        bool
	// Phase is the type of status.phase, or nil.
	Phase *types.Type
	// Conditions is nil if the kind has no status.conditions.
	Conditions *Conditions
	// Ready is nil if the kind has no rule for readiness.
	Ready *State
	// States are the declared states other than Ready.
	States []*State
	// OnlyYielding says that the kind has no helpers but those of a yielding Ready.
	OnlyYielding bool
}

// Var names the variable that describes the kind to the runtime.
func (k *Kind) Var() string {
	if k.OnlyYielding {
		return yieldingVarPrefix + k.Name // The usual name is left for a run that generates the kind's other families.
	}
	return VarName(k.Name)
}

// WaitFunc names the function that waits for one of the kind's states.
func (k *Kind) WaitFunc(s *State) string {
	return "WaitFor" + k.Name + s.Name
}

// LikeFunc names the function that compares a whole condition.
func (k *Kind) LikeFunc() string { return k.Name + "HasConditionLike" }

// Predicate returns the expression by which generated code refers to a state's predicate. A yielding function may be
// absent, or be removed by another run, so nothing calls it.
func (k *Kind) Predicate(s *State) string {
	if s.Yields {
		return k.Var() + "." + s.Method
	}
	return s.Func
}

// DeclaresReady reports whether a marker declares the kind's Ready.
func (k *Kind) DeclaresReady() bool { return k.Ready != nil && k.Ready.Rule != "" }

// Declared returns the states that markers declare, Ready first.
func (k *Kind) Declared() []*State {
	if k.DeclaresReady() {
		return append([]*State{k.Ready}, k.States...)
	}
	return k.States
}

// Conditions holds the Go types of a condition's type and status fields.
type Conditions struct {
	Type, Status *types.Type
	// OmitLike says that the name of [Kind.LikeFunc] has given way to another.
	OmitLike bool
}

// State is a named predicate.
type State struct {
	Name string
	// Func names the predicate.
	Func string
	// Rule is the text of a declared state, which has been checked against the Go types.
	Rule string
	// Method names the method of waiter.Kind that implements a default Ready state, and Description says which rule
	// that applies.
	Method, Description string
	// Yields says that the state's names give way to any others, because an earlier release did not generate them.
	// OmitWait and OmitFunc say which of them have done so.
	Yields, OmitWait, OmitFunc bool
}
