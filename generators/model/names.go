package model

import (
	"go/token"
	"path"
	"slices"
	"strings"
	"unicode"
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
	// FamilyAwait is chosen by --await.
	FamilyAwait Family = "await"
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
	varPrefix         = "waiterKind"
	yieldingVarPrefix = "waiterRule"
	readyPrefix       = "waiterReady"
	readerPrefix      = "waiterReader"
	gomegaPrefix      = "waiterGomega"
)

// PredicateFilterName is the function that adapts controller-runtime predicates.
const PredicateFilterName = "PredicateFilter"

// ThatName is the function that makes a condition of Gomega assertions.
const ThatName = "That"

// AwaitNames returns the names that --await and --gomega declare once for the whole file.
func (p *Package) AwaitNames() []string {
	var names []string
	if p.Has(FamilyAwait) {
		names = []string{"Await", "NewAwait", "ObjectAwait", "ListAwait", "waiterAwaitClient", "waiterListRequest", "waiterObjects"}
	}
	if p.Has(FamilyAwait) && p.Gomega {
		names = append(names, "waiterBody")
	}
	if p.That {
		names = append(names, ThatName)
	}
	return names
}

// AwaitOwnMethods are the methods that Await has whatever its kinds.
func AwaitOwnMethods() []string {
	return []string{"Object", "Ready", "Gone", "Delete", "With", "WithGomega"}
}

// AwaitMembers returns the methods and fields of Await and its handles that do not give way, as "Await.Ready".
func (p *Package) AwaitMembers() []string {
	members := strings.Fields(`Await.awaiter Await.Object Await.Ready Await.Gone Await.Delete Await.With
		ObjectAwait.await ObjectAwait.At ObjectAwait.With ObjectAwait.Delete ListAwait.await ListAwait.With`)
	if p.Gomega {
		members = append(members, strings.Fields(`Await.expect Await.helper Await.WithGomega
			ObjectAwait.Should ObjectAwait.ShouldStay ListAwait.Should ListAwait.ShouldStay`)...)
	}
	for _, k := range p.Kinds {
		for _, method := range k.AwaitMethods() {
			members = append(members, "Await."+method)
		}
	}
	return members
}

// AwaitMethods returns the methods that Await has for a kind.
func (k *Kind) AwaitMethods() []string { return []string{k.Name, k.Name + "List"} }

// VarName returns the name of the variable that describes a kind to the runtime.
func VarName(kindName string) string {
	return varPrefix + kindName
}

// ReadyFunc returns the name of a kind's Ready predicate. Without the ready family it is unexported, because only the
// kind's collector calls it.
func (p *Package) ReadyFunc(k *Kind) string {
	if p.Has(FamilyReady) {
		return k.Name + "IsReady"
	}
	return readyPrefix + k.Name
}

// ReaderName returns the name of the function that adapts a controller-runtime client. Each output file has its own,
// so that no generated file depends on another.
func ReaderName(outputFile string) string { return ownName(readerPrefix, outputFile) }

// GomegaTypeName is ReaderName for the type that wraps a Gomega.
func GomegaTypeName(outputFile string) string { return ownName(gomegaPrefix, outputFile) }

func ownName(prefix, outputFile string) string {
	if outputFile == DefaultOutputFile {
		return prefix
	}
	return prefix + CamelCase(strings.TrimPrefix(strings.TrimSuffix(outputFile, ".go"), "zz_generated"))
}

// Identifier is a generated name, with the declared state that it is for, if any.
type Identifier struct {
	Name  string
	State *State
	// Yields says that the name gives way to any other.
	Yields bool
}

// identifiers returns the names that the family's template declares for a kind.
func (f Family) identifiers(k *Kind) []Identifier {
	var ids []Identifier
	add := func(prefix, suffix string) { ids = append(ids, Identifier{Name: prefix + k.Name + suffix}) }
	addState := func(s *State) {
		if !s.OmitWait {
			ids = append(ids, Identifier{Name: k.WaitFunc(s), State: s, Yields: s.Yields})
		}
		if !s.OmitFunc {
			ids = append(ids, Identifier{Name: s.Func, State: s, Yields: s.Yields})
		}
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
		if k.Conditions != nil {
			add("", "HasCondition")
		}
		if k.Conditions != nil && !k.Conditions.OmitLike {
			ids = append(ids, Identifier{Name: k.LikeFunc(), Yields: true})
		}
		if k.Phase != nil {
			add("", "InPhase")
		}
	case FamilyClient:
		add("", "Client")
	}
	return ids
}

// Identifiers returns every name that the package declares for a kind. A kind with no helpers has none.
func (p *Package) Identifiers(k *Kind) []Identifier {
	var ids []Identifier
	for _, family := range p.Families {
		ids = append(ids, family.identifiers(k)...)
	}
	if p.Has(FamilyCollect) && !p.Has(FamilyReady) && k.Ready != nil && !k.Ready.Yields {
		ids = append(ids, Identifier{Name: k.Ready.Func, State: k.Ready})
	}
	if len(ids) > 0 || p.Has(FamilyAwait) {
		needed := p.Has(FamilyAwait) || slices.ContainsFunc(ids, func(id Identifier) bool { return !id.Yields })
		ids = append(ids, Identifier{Name: k.Var(), Yields: !needed})
	}
	return ids
}

// Names returns every package-level name that the generated file declares.
func (p *Package) Names() []string {
	var names []string
	for _, k := range p.Kinds {
		for _, id := range p.Identifiers(k) {
			names = append(names, id.Name)
		}
	}
	if p.Reader != "" {
		names = append(names, p.Reader)
	}
	if p.GomegaType != "" {
		names = append(names, p.GomegaType)
	}
	if p.PredicateFilter {
		names = append(names, PredicateFilterName)
	}
	return append(names, p.AwaitNames()...)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// CamelCase turns "my-app.v1" into "MyAppV1".
func CamelCase(text string) string {
	var name strings.Builder
	for _, word := range words(text) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

// PackageName names a new package after its import path.
func PackageName(importPath string) string {
	name := path.Base(importPath)
	if !token.IsIdentifier(name) {
		name = strings.ToLower(strings.Join(words(name), ""))
	}
	if !token.IsIdentifier(name) || name == "main" || name == "_" {
		name = "waiters" + name
	}
	return name
}
