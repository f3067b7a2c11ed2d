package status

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// Staleness says why the phase and the other fields of the status cannot be trusted yet, if they cannot.
func (v View) Staleness() verdict.Doubt { return v.stalenessAt(v.ObservedGeneration) }

// StalenessOf is Staleness for the condition of a type. Its own observedGeneration counts, if it is set.
func (v View) StalenessOf(conditionType string) verdict.Doubt {
	c := v.Condition(conditionType)
	if c == nil {
		return v.StalenessOfAbsence()
	}
	doubt := v.stalenessAt(cmp.Or(c.ObservedGeneration, v.ObservedGeneration))
	if doubt.Kind == verdict.StaleStatus && isStampedOnce(v.Object, conditionType) {
		return verdict.Doubt{}
	}
	return doubt
}

// StalenessOfAbsence is Staleness for the lack of a condition. The newest observedGeneration in the status counts.
func (v View) StalenessOfAbsence() verdict.Doubt { return v.stalenessAt(v.NewestObserved()) }

// NewestObserved returns the highest observedGeneration of the status and its conditions.
func (s Summary) NewestObserved() int64 {
	newest := s.ObservedGeneration
	for i := range s.Conditions {
		newest = max(newest, s.Conditions[i].ObservedGeneration)
	}
	return newest
}

// stalenessAt takes the observedGeneration that applies, or zero if none is set.
func (v View) stalenessAt(observed int64) verdict.Doubt {
	switch obj := v.Object; {
	case observed >= obj.GetGeneration() && observed != 0, IsAsItStands(obj):
	case observed == 0 && v.Phase == "" && len(v.Conditions) == 0 && isEmpty(obj):
		return verdict.Doubt{Kind: verdict.EmptyStatus, Text: "the status is empty"}
	case observed != 0 && observed < specGeneration(obj) && !isFinished(obj):
		return verdict.Doubt{Kind: verdict.StaleStatus, Text: fmt.Sprintf("the status is stale (generation %d, observed %d)", obj.GetGeneration(), observed)}
	}
	return verdict.Doubt{}
}

func isEmpty(obj object.Object) bool {
	status, _ := ReaderFor(reflect.TypeOf(obj)).status.Get(field.Root(obj))
	return field.IsEmpty(status)
}

// IsStale reports whether the condition describes an older generation.
func (v View) IsStale(c metav1.Condition) bool {
	return v.StalenessOf(c.Type).Kind == verdict.StaleStatus
}

// StalePart returns the staleness of the status or else of one of its conditions. An empty status has none.
func (v View) StalePart() verdict.Doubt {
	if doubt := v.Staleness(); doubt.Kind == verdict.StaleStatus {
		return doubt
	}
	if i := slices.IndexFunc(v.Conditions, v.IsStale); i >= 0 {
		return v.StalenessOf(v.Conditions[i].Type)
	}
	return verdict.Doubt{}
}

// HasNewsSince reports whether what is stale in the status has been written since an earlier version. A
// controller that catches up one condition at a time has not thereby said the others again.
func (v View) HasNewsSince(before View) bool {
	isRewritten := func(c metav1.Condition) bool {
		was := before.Condition(c.Type)
		return v.IsStale(c) && (was == nil || !reflect.DeepEqual(*was, c))
	}
	isRemoved := func(c metav1.Condition) bool { return v.Condition(c.Type) == nil }
	switch {
	case slices.ContainsFunc(v.Conditions, isRewritten), slices.ContainsFunc(before.Conditions, isRemoved):
		return true
	case v.Staleness().Kind == verdict.NoDoubt && slices.ContainsFunc(v.Conditions, v.IsStale):
		return false // Only conditions are stale.
	default:
		return v.Phase != before.Phase || v.ObservedGeneration != before.ObservedGeneration || len(ChangedFields(before.Object, v.Object)) > 0
	}
}

// A condition is given nothing but the object, so what a call knows beside it has to travel in it. No API
// server has filled metadata.selfLink since 1.24, and it survives the copies and conversions that a user's
// function may make.
const (
	asItStands = "waiter-gen:IgnoreGeneration"
	withheld   = "waiter-gen:StatusWithheld"
)

// AsItStands returns obj in a form whose status is never stale. It does not modify obj.
func AsItStands(obj object.Object) object.Object {
	if obj.GetGeneration() <= 1 && !isEmpty(obj) {
		return obj // No observedGeneration can be behind.
	}
	return marked(obj, asItStands)
}

// IsAsItStands reports whether [AsItStands] has marked obj.
func IsAsItStands(obj object.Object) bool { return obj.GetSelfLink() == asItStands }

// Withheld returns a copy of an object's metadata that says that the object has a status too.
func Withheld(metadata object.Object) object.Object { return marked(metadata, withheld) }

// IsWithheld reports whether obj comes from [Withheld].
func IsWithheld(obj object.Object) bool { return obj.GetSelfLink() == withheld }

func marked(obj object.Object, mark string) object.Object {
	obj = object.Clone(obj)
	obj.SetSelfLink(mark)
	return obj
}
