package waiter

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// AnyKind is a [*Kind] of any types. It is for generated code.
type AnyKind interface{ awaited() awaitedKind }

// awaitedKind is what Await needs to know of a kind, in the Go type that the caller uses for it.
type awaitedKind struct {
	kindInfo
	list  reflect.Type
	ready verdict.Check
	// declaresReady says that ready is from a marker.
	declaresReady bool
	// generated says that namespaced is known.
	generated bool
	// withholdsStatus says that the Go type has only the metadata of a kind whose readiness is in more than that.
	withholdsStatus bool
}

func (k *Kind[T, L]) awaited() awaitedKind {
	ready, declaresReady := k.States["Ready"]
	if ready == nil {
		ready = k.IsReady
	}
	return awaitedKind{kindInfo: k.info(), list: reflect.TypeFor[L](), ready: erase(prepend(ready, nil))[0], declaresReady: declaresReady, generated: true}
}

// declaredKinds has the kinds with a declared Ready in all of the program's generated code, by GVK.
var declaredKinds sync.Map

// Declare makes the kind's declared Ready known to an Await that another run of the generator wrote.
// It is for generated code.
func (k *Kind[T, L]) Declare() { declaredKinds.LoadOrStore(k.GVK, k.awaited()) }

func (k awaitedKind) isSecret() bool { return k.gvk.Kind == "Secret" && k.gvk.Group == "" }

func (k awaitedKind) asUnstructured() awaitedKind {
	k.item = unstructuredItem
	k.list = unstructuredList
	return k
}

// hasStatus is false for a kind that the client's scheme does not know.
func (a *Awaiter) hasStatus(gvk schema.GroupVersionKind) bool {
	goType, known := a.client.Scheme.AllKnownTypes()[gvk]
	return known && field.Type(goType, "status") != nil
}

// gvkOf returns the kind of an object or a list.
func (a *Awaiter) gvkOf(obj runtime.Object) (schema.GroupVersionKind, error) {
	switch {
	case a == nil || a.client == nil:
		return schema.GroupVersionKind{}, errNoAwaitClient
	case field.IsNil(obj):
		return schema.GroupVersionKind{}, errors.New("the object is nil; pass a pointer to one that has a name, or to an empty list")
	}
	gvk := obj.GetObjectKind().GroupVersionKind()
	switch obj.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		if gvk.Kind == "" || gvk.Version == "" {
			return gvk, fmt.Errorf("the %T has no apiVersion and kind; call SetGroupVersionKind on it", obj)
		}
		return gvk, nil
	}
	gvks, _, err := a.client.Scheme.ObjectKinds(obj)
	if err != nil {
		return gvk, fmt.Errorf("%T is not in the client's scheme; add its API's AddToScheme to that scheme", obj)
	}
	if slices.Contains(gvks, gvk) {
		return gvk, nil
	}
	return gvks[0], nil
}

// kindOf returns obj's kind: generated, or else made up from the client's scheme.
func (a *Awaiter) kindOf(obj Object) (awaitedKind, error) {
	gvk, err := a.gvkOf(obj)
	if err != nil {
		return awaitedKind{}, err
	}
	item := reflect.TypeOf(obj)
	if k, ok := a.byType[item]; ok {
		k.gvk = gvk // A scheme may register a Go type under any group.
		return k, nil
	}
	generated, isGenerated := a.kinds[gvk]
	if declared, ok := declaredKinds.Load(gvk); ok && !isGenerated {
		generated, isGenerated = declared.(awaitedKind), true
	}
	if generated.item == item {
		return generated, nil
	}
	k := awaitedKind{
		kindInfo:  kindInfo{gvk: gvk, item: item, namespaced: generated.namespaced, status: status.Read},
		ready:     func(obj object.Object) verdict.Verdict { return readiness.Ready(gvk.GroupKind(), obj) },
		generated: isGenerated,
	}
	switch obj.(type) {
	case *unstructured.Unstructured:
		k.list = unstructuredList
		if isGenerated {
			k.ready = generated.readyOfUnstructured
		}
	case *metav1.PartialObjectMetadata:
		k.list = reflect.TypeFor[*metav1.PartialObjectMetadataList]()
		k.withholdsStatus = generated.declaresReady || a.hasStatus(gvk) && !readiness.HasOwnRule(gvk.GroupKind())
	default:
		list, err := a.client.Scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if err != nil {
			return k, fmt.Errorf("the client's scheme has no %sList; add it, or pass an unstructured object", gvk.Kind)
		}
		k.list = reflect.TypeOf(list)
	}
	return k, nil
}

// kindOfList is kindOf for the items of a list.
func (a *Awaiter) kindOfList(list ObjectList) (awaitedKind, error) {
	gvk, err := a.gvkOf(list)
	if err != nil {
		return awaitedKind{}, err
	}
	item, err := itemType(reflect.TypeOf(list))
	if err != nil {
		return awaitedKind{}, err
	}
	obj := object.New(item)
	obj.GetObjectKind().SetGroupVersionKind(gvk.GroupVersion().WithKind(strings.TrimSuffix(gvk.Kind, "List")))
	return a.kindOf(obj)
}

// adapt lets checks know of a status that the Go type leaves out.
func (k awaitedKind) adapt(checks []verdict.Check) []verdict.Check {
	checks = slices.Clone(checks)
	for i, check := range checks {
		if k.withholdsStatus && check != nil {
			checks[i] = func(obj object.Object) verdict.Verdict { return check(status.Withheld(obj)) }
		}
	}
	return checks
}

func (k awaitedKind) readyOfUnstructured(obj object.Object) verdict.Verdict {
	typed, err := object.Convert(obj, k.item)
	if err != nil {
		return verdict.Of(false, err)
	}
	return k.ready(typed)
}
