package waiter

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// ObjectIsReady is the default Ready rule, for typed and unstructured objects. It is the first of:
//
//   - the kind's built-in rule, for Kubernetes' own kinds;
//   - its entry in the catalogue, which covers widely used APIs;
//   - the general rule: the first present of Ready, Available and Succeeded is True, and no other
//     condition contradicts it. Stalled=True is a failure.
//
// A Go type with no status is ready once it exists; an unstructured custom resource without one is
// taken to be waiting for its controller. An object that is being deleted is not ready, and a stale
// status decides nothing. A failed wait says which rule was applied.
func ObjectIsReady[T Object](obj T) (bool, error) {
	return readiness.ReadyOfAnyKind(obj).Result()
}

// ObjectExists holds on any object, so a wait for it ends as soon as there is one.
func ObjectExists[T Object](T) (bool, error) { return true, nil }

// ObjectIsTerminating holds on an object whose deletion has been asked for, and is held up, as by a finalizer.
func ObjectIsTerminating[T Object](obj T) (bool, error) {
	if obj.GetDeletionTimestamp() != nil {
		return true, nil
	}
	return verdict.NotYet("its deletion has not been asked for").Named("Terminating").Result()
}

// ObjectHasCondition holds when status.conditions has that type with that status. A stale status
// decides nothing.
func ObjectHasCondition[T Object](conditionType string, status metav1.ConditionStatus) Condition[T] {
	return genericKind[T, runtime.Object]().HasCondition(conditionType, string(status))
}

// ObjectHasReason is [ObjectHasCondition] for a condition that also has one of the reasons.
func ObjectHasReason[T Object](conditionType string, status metav1.ConditionStatus, reasons ...string) Condition[T] {
	if len(reasons) == 0 {
		return misused[T](errors.New("ObjectHasReason was given no reason; pass at least one, or use ObjectHasCondition"))
	}
	reasons = slices.Clone(reasons)
	name := fmt.Sprintf("%s=%s(%s)", conditionType, status, strings.Join(reasons, "|"))
	kind := genericKind[T, runtime.Object]()
	return func(obj T) (bool, error) {
		return readiness.HasCondition(kind.view(obj), conditionType, status, reasons).Named(name).Result()
	}
}

// ObjectHasConditionLike holds when status.conditions has one like the given one. An empty field matches
// anything, and Message is a substring. A stale status decides nothing.
func ObjectHasConditionLike[T Object](like metav1.Condition) Condition[T] {
	return func(obj T) (bool, error) { return readiness.HasConditionLike(status.Read(obj), like).Result() }
}

// ObjectInPhase holds when status.phase is one of phases. A stale status decides nothing.
func ObjectInPhase[T Object](phases ...string) Condition[T] {
	return genericKind[T, runtime.Object]().InPhase(phases...)
}

// ObjectHasFinalizer holds when metadata.finalizers has that entry.
func ObjectHasFinalizer[T Object](finalizer string) Condition[T] {
	if finalizer == "" {
		return misused[T](errors.New("ObjectHasFinalizer was given an empty name; pass one such as \"example.com/drain\""))
	}
	return func(obj T) (bool, error) {
		finalizers := obj.GetFinalizers()
		if slices.Contains(finalizers, finalizer) {
			return true, nil
		}
		return verdict.NotYet("it has %s", cmp.Or(strings.Join(finalizers, ", "), "no finalizers")).Named("finalizer " + finalizer).Result()
	}
}

// ObjectInState returns the condition for a rule in the language of the +waiter:state marker, for
// typed and unstructured objects. Errors call it by name.
//
//	waiter.ObjectInState[*unstructured.Unstructured]("Serving", "when={Available,Paused!=True},failWhen={.status.phase=Lost}")
//
// A rule that does not parse, or that does not fit the Go type, ends the wait with an error. A stale
// status decides nothing. Under the name "Ready", an object that is being deleted is pending.
func ObjectInState[T Object](name, rule string) Condition[T] {
	// Rules are prepared on first use, which keeps generated packages cheap to import. T may be an
	// interface, so the object gives the type.
	type prepared struct {
		goType reflect.Type
		state  *readiness.State
	}
	var last atomic.Pointer[prepared]
	var description string
	if name == "Ready" {
		description = "declared: " + rule
	}
	return func(obj T) (bool, error) {
		p := last.Load()
		if goType := reflect.TypeOf(obj); p == nil || p.goType != goType {
			state, err := readiness.NewState(rule, goType)
			if err != nil {
				return false, invalid(fmt.Errorf("the rule of state %s, %q, is wrong %w", name, text.Line(rule, maxName), err))
			}
			p = &prepared{goType: goType, state: state}
			last.Store(p)
		}
		v := p.state.Judge(obj)
		return readiness.Declared(name, description, obj, &v)
	}
}

// misused returns a condition that ends any wait with a mistake in its arguments.
func misused[T Object](mistake error) Condition[T] {
	return func(T) (bool, error) { return false, invalid(mistake) }
}
