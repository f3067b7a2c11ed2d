package model

import (
	"fmt"
	"go/token"
	"path"
	"strings"
	"unicode"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
)

// Family is a group of helpers that one template renders.
type Family string

// The helper families.
const (
	FamilyState      Family = "state"
	FamilyReady      Family = "ready"
	FamilyDeleted    Family = "deleted"
	FamilyList       Family = "list"
	FamilyEnsure     Family = "ensure"
	FamilyObserve    Family = "observe"
	FamilyHandle     Family = "handle"
	FamilyCollect    Family = "collect"
	FamilyConditions Family = "conditions"
	// FamilyClient is chosen by --controller-runtime, not by --helpers.
	FamilyClient Family = "client"
)

// DefaultFamilies returns the families that --helpers can name, in the order of the output.
func DefaultFamilies() []Family {
	return []Family{
		FamilyState, FamilyReady, FamilyDeleted, FamilyList, FamilyEnsure, FamilyObserve, FamilyHandle, FamilyCollect, FamilyConditions,
	}
}

// DefaultOutputFile is the usual name of a generated file.
const DefaultOutputFile = "zz_generated.waiters.go"

// Unexported names have a prefix that hand-written code is unlikely to use.
const (
	varPrefix       = "waiterKind"
	readyPrefix     = "waiterReady"
	readerPrefix    = "waiterReader"
	predicateFilter = "PredicateFilter"
)

// identifier is a generated name, with the declared state that it is for, if any.
type identifier struct {
	name  string
	state *State
}

// identifiers returns the names that the family's template declares for a kind.
func (f Family) identifiers(k *Kind) []identifier {
	var ids []identifier
	add := func(prefix, suffix string) { ids = append(ids, identifier{name: prefix + k.Name + suffix}) }
	addState := func(s *State) {
		ids = append(ids, identifier{"WaitFor" + k.Name + s.Name, s}, identifier{s.Func, s})
	}
	switch f {
	case FamilyState:
		add("WaitFor", "State")
		for _, state := range k.States {
			addState(state)
		}
	case FamilyReady:
		if k.Ready != nil {
			addState(k.Ready)
		}
	case FamilyDeleted:
		add("WaitFor", "Deleted")
	case FamilyList:
		add("WaitFor", "List")
	case FamilyEnsure:
		add("Ensure", "State")
	case FamilyObserve:
		add("Observe", "")
	case FamilyHandle:
		add("Handle", "Events")
	case FamilyCollect:
		add("Collect", "")
	case FamilyConditions:
		if k.Status != nil && k.Status.Conditions != nil {
			add("", "HasCondition")
		}
		if k.Status != nil && k.Status.Phase != nil {
			add("", "InPhase")
		}
	case FamilyClient:
		add("", "Client")
	}
	return ids
}

// identifiers returns every name that the package declares for a kind. A kind with no helpers has none.
func (p *Package) identifiers(k *Kind) []identifier {
	var ids []identifier
	for _, family := range p.Families {
		ids = append(ids, family.identifiers(k)...)
	}
	if p.Has(FamilyCollect) && !p.Has(FamilyReady) && k.Ready != nil {
		ids = append(ids, identifier{k.Ready.Func, k.Ready})
	}
	if len(ids) > 0 {
		ids = append(ids, identifier{name: k.Var()})
	}
	return ids
}

// Names returns every package-level name that the generated file declares.
func (p *Package) Names() []string {
	var names []string
	for _, k := range p.Kinds {
		for _, id := range p.identifiers(k) {
			names = append(names, id.name)
		}
	}
	if p.Reader != "" {
		names = append(names, p.Reader)
	}
	if p.PredicateFilter {
		names = append(names, predicateFilter)
	}
	return names
}

// source is what gives rise to generated names: a kind, or a state declared on it.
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

// checkNames reports the collisions in a package, once for each pair of sources.
func (b *builder) checkNames(pkg *Package, candidates []*candidate, neighbours *load.Neighbours) {
	owners := map[string]source{}
	reported := map[[2]source]bool{}
	once := func(pair [2]source) bool {
		defer func() { reported[pair] = true }()
		return !reported[pair]
	}
	for _, c := range candidates {
		for _, id := range pkg.identifiers(c.kind) {
			this := source{candidate: c, pos: c.decl.Pos}
			if pos, declared := c.statePos[id.state]; declared {
				this.state, this.pos = id.state.Name, pos
			}
			if other, taken := owners[id.name]; taken && once([2]source{this, other}) {
				b.reportCollision(id.name, this, other)
			}
			owners[id.name] = this

			// All of a kind's names collide with another run's, but each hand-written one needs its own fix.
			if existing, taken := neighbours.Declared[id.name]; taken && (!existing.Generated || once([2]source{this})) {
				remedy := "remove or rename it, or leave its family out of --helpers, or " + c.renameRemedy()
				if existing.Generated {
					remedy = "delete that file if it is left from an earlier run, or " + c.renameRemedy()
				}
				b.faults.Add(existing.Pos, fmt.Sprintf("%s is declared here and would be generated for %s (%s)", id.name, this, fault.Where(this.pos)), remedy)
			}
		}
	}
}

func (b *builder) reportCollision(name string, this, other source) {
	if this.state == "" && other.state != "" {
		this, other = other, this // The state is the easier to change.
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
	b.faults.Add(this.pos, fmt.Sprintf("%s would be generated for both %s and %s (%s)", name, this, other, fault.Where(other.pos)), remedy)
}

func (c *candidate) renameRemedy() string {
	return fmt.Sprintf("list the kinds with --kinds and rename this one, as in %s=%s", c.qualifiedName(), c.kind.Name+exported(c.kind.Version))
}

// nameShared names what a file declares once, whatever its kinds.
func (b *builder) nameShared(pkg *Package, neighbours *load.Neighbours) {
	if !pkg.Has(FamilyClient) {
		return
	}
	// Each run has its own adapter, so that no generated file depends on another.
	pkg.Reader = readerPrefix
	if b.OutputFile != DefaultOutputFile {
		pkg.Reader += exported(strings.TrimPrefix(strings.TrimSuffix(b.OutputFile, ".go"), "zz_generated"))
	}
	if existing, taken := neighbours.Declared[pkg.Reader]; taken {
		b.faults.Add(existing.Pos, pkg.Reader+" is declared here and would be generated for --controller-runtime", "remove it, or choose another --output-file")
	}
	if pkg.Has(FamilyHandle) {
		existing, taken := neighbours.Declared[predicateFilter]
		pkg.PredicateFilter = !taken
		if taken && !existing.Generated {
			b.faults.Add(existing.Pos, predicateFilter+" is declared here and would be generated for --controller-runtime", "remove or rename it, or leave handle out of --helpers")
		}
	}
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// exported turns "my-app.v1" into "MyAppV1".
func exported(text string) string {
	var name strings.Builder
	for _, word := range words(text) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

// packageName names a new package after its import path.
func packageName(importPath string) string {
	name := path.Base(importPath)
	if !token.IsIdentifier(name) {
		name = strings.ToLower(strings.Join(words(name), ""))
	}
	if !token.IsIdentifier(name) || name == "main" || name == "_" {
		name = "waiters" + name
	}
	return name
}
