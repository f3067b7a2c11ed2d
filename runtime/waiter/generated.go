package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
)

// Kind binds the helpers to an object type T and its list type L. It is for generated code: each
// generated function calls one of its methods. The contracts are stated on the generic forms,
// such as [WaitForObjectState].
type Kind[T Object, L runtime.Object] struct {
	// GVK is generated because typed clients blank it.
	GVK           schema.GroupVersionKind
	ClusterScoped bool
	// States holds the declared states by name.
	States map[string]Condition[T]
	// Status gives the parts of a status that the runtime does not find by itself.
	//
	// Deprecated: Only the first release's output sets it. Run waiter-gen again.
	Status func(T) StatusSummary
}

func (k *Kind[T, L]) view(obj T) status.View {
	v := status.Read(obj)
	if k.Status == nil || v.ObservedGeneration != 0 && v.Phase != "" && v.Conditions != nil {
		return v
	}
	given := k.Status(obj)
	v.ObservedGeneration = cmp.Or(v.ObservedGeneration, given.ObservedGeneration)
	v.Phase = cmp.Or(v.Phase, given.Phase)
	if v.Conditions == nil {
		v.Conditions = given.Conditions
	}
	return v
}

func (k *Kind[T, L]) info() kindInfo {
	return kindInfo{
		gvk:        k.GVK,
		item:       reflect.TypeFor[T](),
		namespaced: k.GVK.Kind != "" && !k.ClusterScoped,
		status:     func(obj object.Object) status.View { return k.view(as[T](obj)) },
	}
}

// WaitForState is [WaitForObjectState] for this kind.
func (k *Kind[T, L]) WaitForState(ctx context.Context, client Client[L], name string, options Options, condition Condition[T], more ...Condition[T]) (T, error) {
	return k.waitForState(ctx, client, name, options, "", prepend(condition, more))
}

// WaitForNamedState is WaitForState for a state whose name the error can give.
func (k *Kind[T, L]) WaitForNamedState(ctx context.Context, client Client[L], name string, options Options, state string, condition Condition[T]) (T, error) {
	return k.waitForState(ctx, client, name, options, state, prepend(condition, nil))
}

func (k *Kind[T, L]) waitForState(ctx context.Context, client Client[L], name string, options Options, state string, conditions []Condition[T]) (T, error) {
	c, err := newCall(stateWait, k.info(), client, byName(name), options, erase(conditions))
	if err != nil {
		return as[T](nil), err
	}
	obj, err := waitForState(ctx, c, state)
	return as[T](obj), err
}

// WaitForDeleted is [WaitForObjectDeleted] for this kind.
func (k *Kind[T, L]) WaitForDeleted(ctx context.Context, client Client[L], name string, options Options) error {
	c, err := newCall(deletionWait, k.info(), client, byName(name), options, nil)
	if err != nil {
		return err
	}
	return waitForDeleted(ctx, c)
}

// WaitForList is [WaitForObjectList] for this kind.
func (k *Kind[T, L]) WaitForList(ctx context.Context, client Client[L], selector Selector, options Options, count Count, conditions ...Condition[T]) ([]T, error) {
	c, err := newCall(listWait, k.info(), client, selector, options, erase(conditions))
	if err != nil {
		return nil, err
	}
	objects, err := waitForList(ctx, c, count)
	var matches []T
	for _, obj := range objects {
		matches = append(matches, as[T](obj))
	}
	return matches, err
}

// EnsureState is [EnsureObjectState] for this kind.
func (k *Kind[T, L]) EnsureState(ctx context.Context, client Client[L], name string, options Options, period time.Duration, condition Condition[T], more ...Condition[T]) error {
	c, err := newCall(ensure, k.info(), client, byName(name), options, erase(prepend(condition, more)))
	if err != nil {
		return err
	}
	return ensureState(ctx, c, period)
}

// Observe is [ObserveObject] for this kind.
func (k *Kind[T, L]) Observe(ctx context.Context, client Client[L], selector Selector, options Options) (*Observer[T], error) {
	c, err := newCall(observer, k.info(), client, selector, options, nil)
	if err != nil {
		return nil, err
	}
	h, err := observe(ctx, c)
	if err != nil {
		return nil, err
	}
	return &Observer[T]{history: h}, nil
}

// HandleEvents is [HandleObjectEvents] for this kind.
func (k *Kind[T, L]) HandleEvents(ctx context.Context, client Client[L], selector Selector, options Options, callbacks Handler[T]) (*Subscription[T], error) {
	c, err := newCall(handler, k.info(), client, selector, options, nil)
	if err != nil {
		return nil, err
	}
	erased, err := eraseHandler(callbacks)
	if err != nil {
		return nil, err
	}
	d, err := handle(ctx, c, erased)
	if err != nil {
		return nil, err
	}
	return &Subscription[T]{dispatcher: d}, nil
}

// Collect is [CollectObject] for this kind. ready is the kind's Ready rule, or nil if it has none.
func (k *Kind[T, L]) Collect(into *Collector, client Client[L], selector Selector, options Options, ready Condition[T], conditions ...Condition[T]) error {
	if len(conditions) == 0 {
		if ready == nil && readiness.HasOwnRule(k.GVK.GroupKind()) {
			ready = k.IsReady // The catalogue is newer than the generated code.
		}
		if ready == nil {
			return invalid(fmt.Errorf("%s has no Ready rule; pass a condition, or declare one with +waiter:state:name=Ready", k.GVK.Kind))
		}
		conditions = prepend(ready, nil)
	}
	c, err := newCall(collector, k.info(), client, selector, options, erase(conditions))
	if err != nil {
		return err
	}
	return into.add(c, nil)
}

// IsReady is the Ready rule of a kind that declares none. See [ObjectIsReady].
func (k *Kind[T, L]) IsReady(obj T) (bool, error) {
	return readiness.Ready(k.GVK.GroupKind(), obj).Result()
}

// Exists is the Ready rule of a kind with no status.
func (k *Kind[T, L]) Exists(obj T) (bool, error) {
	return readiness.Exists(obj).Result()
}

// HasCondition is [ObjectHasCondition] for this kind.
func (k *Kind[T, L]) HasCondition(conditionType, status string) Condition[T] {
	name := conditionType + "=" + status
	return func(obj T) (bool, error) {
		return readiness.HasCondition(k.view(obj), conditionType, metav1.ConditionStatus(status), nil).Named(name).Result()
	}
}

// InPhase is [ObjectInPhase] for this kind.
func (k *Kind[T, L]) InPhase(phases ...string) Condition[T] {
	return func(obj T) (bool, error) {
		if len(phases) == 0 {
			return false, invalid(errors.New("InPhase was given no phase; pass at least one"))
		}
		return readiness.InPhase(k.view(obj), phases...).Named(strings.Join(phases, " or ")).Result()
	}
}

// InState judges a declared state: it fails if any failWhen term holds, and holds if all when terms do.
//
// Deprecated: Only the first release's output uses it. Run waiter-gen again.
func (k *Kind[T, L]) InState(obj T, state string, when, failWhen []Term) (bool, error) {
	var buffer [8]readiness.GeneratedTerm // Most states fit, and then need no allocation.
	terms := appendTerms(appendTerms(buffer[:0], when), failWhen)
	v := readiness.InGeneratedState(k.view(obj), terms[:len(when)], terms[len(when):])
	return readiness.Declared(state, "", obj, &v)
}

// Client returns the client for this kind in one namespace of reader, or nil if reader is.
func (k *Kind[T, L]) Client(reader *Reader, namespace string) Client[L] {
	if reader == nil {
		return nil
	}
	if k.ClusterScoped {
		namespace = ""
	}
	return &readerClient[L]{scopedReader{reader: *reader, gvk: k.GVK, namespace: namespace, list: reflect.TypeFor[L]()}}
}

// PhaseNames converts phases of a kind's own type for [Kind.InPhase]. It is for generated code.
func PhaseNames[P ~string](phases []P) []string {
	names := make([]string, len(phases))
	for i, phase := range phases {
		names[i] = string(phase)
	}
	return names
}
