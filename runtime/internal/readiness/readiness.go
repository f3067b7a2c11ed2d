// Package readiness judges an object by a rule: a declared state, or the Ready rule of its kind.
//
// A lack of evidence is never success, and only what cannot heal is a failure. A status that is
// stale decides nothing either way.
package readiness

import (
	"fmt"
	"path"
	"reflect"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// KindOf returns obj's kind, from its TypeMeta or else from its Go package. Where the group cannot
// be told, the version is empty too, which sets such a kind apart from one of the core group.
func KindOf(obj object.Object) schema.GroupVersionKind {
	gvk, goPackage := object.Kind(obj)
	if group, ok := rule.GroupOfType(goPackage, gvk.Kind); ok && !strings.HasPrefix(group, "*") {
		gvk.Group = group
		gvk.Version = path.Base(goPackage)
	}
	return gvk
}

// ReadyOfAnyKind is Ready for an object of a kind without generated code.
func ReadyOfAnyKind(obj object.Object) verdict.Verdict {
	gvk, goPackage := object.Kind(obj)
	return readyRuleFor(ruleKey{goType: reflect.TypeOf(obj), kind: gvk.GroupKind(), goPackage: goPackage}).judge(obj)
}

// Ready judges obj by its kind's built-in rule, else by its catalogue entry, else by the general rule.
func Ready(kind schema.GroupKind, obj object.Object) verdict.Verdict {
	return readyRuleFor(ruleKey{goType: reflect.TypeOf(obj), kind: kind}).judge(obj)
}

// HasOwnRule reports whether the kind has a built-in rule or a catalogue entry.
func HasOwnRule(kind schema.GroupKind) bool {
	return rule.Lookup(kind.Group, kind.Kind).Method != rule.ByGeneralRule
}

// Exists is the Ready rule of a kind that has no status.
func Exists(obj object.Object) verdict.Verdict { return statusless.judge(obj) }

func exists(obj object.Object) verdict.Verdict {
	if obj.GetDeletionTimestamp() != nil {
		return verdict.NotYet("it is being deleted")
	}
	return verdict.Yes()
}

// readyRule is the Ready rule of one kind, prepared for one Go type.
type readyRule struct {
	description string
	// apply judges an object that is not being deleted.
	apply func(object.Object) verdict.Verdict
}

var statusless = &readyRule{description: "no status: it exists", apply: exists}

func (r *readyRule) judge(obj object.Object) verdict.Verdict {
	if status.IsWithheld(obj) {
		return withoutStatus(obj).Named("Ready")
	}
	v := exists(obj)
	if v.Holds() {
		v = r.apply(obj)
	}
	v.Rule = r.description
	return v.Named("Ready")
}

type ruleKey struct {
	goType reflect.Type
	kind   schema.GroupKind
	// goPackage is set if the group has to be told from it.
	goPackage string
}

var readyRules sync.Map // ruleKey to *readyRule

func readyRuleFor(key ruleKey) *readyRule {
	r, ok := readyRules.Load(key)
	if !ok {
		r, _ = readyRules.LoadOrStore(key, chooseReadyRule(key))
	}
	return r.(*readyRule)
}

func chooseReadyRule(key ruleKey) *readyRule {
	kind := key.kind
	if key.goPackage != "" {
		var known bool
		if kind.Group, known = rule.GroupOfType(key.goPackage, kind.Kind); !known {
			kind.Kind = "" // It must not get the rule of a core kind of the same name.
		}
	}
	entry := rule.Lookup(kind.Group, kind.Kind)
	if key.goType == reflect.TypeFor[*metav1.PartialObjectMetadata]() && needsMoreThanMetadata(kind) {
		return &readyRule{description: entry.Describe(), apply: withoutStatus}
	}
	// An unstructured object that lacks a status may just not have been reconciled yet. A Go type can tell.
	if root := field.RootType(key.goType); root != nil && field.Type(root.Elem(), "status") == nil && !entry.JudgesWithoutStatus() {
		return statusless
	}
	r := &readyRule{description: entry.Describe()}
	reader := status.ReaderFor(key.goType)
	switch entry.Method {
	case rule.ByExistence:
		r.apply = exists
	case rule.ByTerms:
		r.apply = compileEntry(entry, key.goType)
	case rule.ByCode:
		builtin := builtins[kind]
		r.apply = func(obj object.Object) verdict.Verdict { return unlessReconciling(reader.Read(obj), builtin) }
	case rule.ByGeneralRule:
		r.apply = func(obj object.Object) verdict.Verdict { return unlessReconciling(reader.Read(obj), general) }
	}
	return r
}

func compileEntry(entry *rule.Entry, goType reflect.Type) func(object.Object) verdict.Verdict {
	reader := status.ReaderFor(goType)
	needsNoStatus := &State{reader: reader} // With no terms, it always holds.
	if entry.OptionalStatusIf != "" {
		needsNoStatus = compileText(entry, "when="+entry.OptionalStatusIf, goType)
	}
	if entry.Check != "" {
		goType = reflect.TypeFor[*unstructured.Unstructured]()
	}
	terms := compileText(entry, entry.Text, goType)
	terms.ignoresObservedGeneration = entry.IgnoresObservedGeneration
	terms.generationField = entry.GenerationField
	apply := terms.Judge
	if entry.Check != "" {
		apply = withCheck(checks[entry.Check], terms)
	}
	if !entry.OptionalStatus {
		return apply
	}
	return func(obj object.Object) verdict.Verdict {
		if field.IsEmpty(reader.Status(field.Root(obj))) && needsNoStatus.Judge(obj).Holds() {
			return verdict.Yes()
		}
		return apply(obj)
	}
}

func compileText(entry *rule.Entry, text string, goType reflect.Type) *State {
	parsed, err := rule.Parse(text)
	if err != nil {
		panic(fmt.Errorf("the catalogue's rule for %s %s: %w", entry.Group, entry.Kinds, err)) // A test parses every entry.
	}
	return compile(parsed, goType, field.AsJSON)
}

// HasFinishedWell reports whether obj is a Job or a Pod that has run to a successful end.
func HasFinishedWell(kind schema.GroupKind, obj object.Object) bool {
	switch kind {
	case schema.GroupKind{Group: "batch", Kind: "Job"}:
		return trueCondition(status.Read(obj), "Complete") != nil
	case schema.GroupKind{Kind: "Pod"}:
		return status.Read(obj).Phase == "Succeeded"
	default:
		return false
	}
}
