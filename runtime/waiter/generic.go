package waiter

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
)

// WaitForObjectState waits until the named object exists and all conditions hold on one version of
// it, and returns that version. Every version that the watch delivers is judged, however brief,
// on the caller's goroutine. Deletion or replacement ends the wait with [ErrDeleted], unless
// [Options.TolerateDelete] is set.
//
// A failed wait returns the last version seen, if any, and an [*Error].
func WaitForObjectState[T Object, L runtime.Object](ctx context.Context, client Client[L], name string, options Options, condition Condition[T], more ...Condition[T]) (T, error) {
	return genericKind[T, L]().WaitForState(ctx, client, name, options, condition, more...)
}

// WaitForObjectReady is [WaitForObjectState] with [ObjectIsReady].
func WaitForObjectReady[T Object, L runtime.Object](ctx context.Context, client Client[L], name string, options Options) (T, error) {
	return genericKind[T, L]().WaitForNamedState(ctx, client, name, options, "Ready", ObjectIsReady[T])
}

// WaitForObjectDeleted waits until the named object is absent, or has another UID than the one
// first seen or given in [Options.UID]. A custom resource that is not served has no objects, unless
// the client finds it in another version or [Options.RequireServed] is set.
func WaitForObjectDeleted[L runtime.Object](ctx context.Context, client Client[L], name string, options Options) error {
	c, err := newCall(deletionWait, kindInfo{status: status.Read}, client, byName(name), options, nil)
	if err != nil {
		return err
	}
	return waitForDeleted(ctx, c)
}

// WaitForObjectList waits until count is true of the selected objects. An object matches if all
// conditions hold on it. It returns the matches, sorted by namespace and name, also when it fails.
//
// To wait for any one object of a resource, pass the zero Selector and AtLeast(1).
func WaitForObjectList[T Object, L runtime.Object](ctx context.Context, client Client[L], selector Selector, options Options, count Count, conditions ...Condition[T]) ([]T, error) {
	return genericKind[T, L]().WaitForList(ctx, client, selector, options, count, conditions...)
}

// EnsureObjectState checks that all conditions hold on the named object now and throughout the
// period. It fails with [ErrFailed] at the first version that breaks one, with [ErrDeleted] if the
// object is or goes missing, and with [ErrGap] if a version may have been missed.
//
// A stale status from before the call decides nothing, while one written during it can break a condition.
// It passes only on a current status.
func EnsureObjectState[T Object, L runtime.Object](ctx context.Context, client Client[L], name string, options Options, period time.Duration, condition Condition[T], more ...Condition[T]) error {
	return genericKind[T, L]().EnsureState(ctx, client, name, options, period, condition, more...)
}

// EnsureObjectList checks that count is true of the selected objects now and throughout the period, so
// that None() means "stays absent". It fails with [ErrFailed] as soon as it is not, and with [ErrGap] if a
// change may have been missed. A stale status counts as in [EnsureObjectState].
func EnsureObjectList[T Object, L runtime.Object](ctx context.Context, client Client[L], selector Selector, options Options, period time.Duration, count Count, conditions ...Condition[T]) error {
	c, err := newCall(ensureList, genericKind[T, L]().info(), client, selector, options, erase(conditions))
	if err != nil {
		return err
	}
	return ensureListCount(ctx, c, period, count)
}

// ObserveObject records every change to the selected objects, until the observer is stopped or ctx
// ends. It returns once the watch is open, so nothing done after that is missed. It never polls: a
// client that cannot watch is an error.
func ObserveObject[T Object, L runtime.Object](ctx context.Context, client Client[L], selector Selector, options Options) (*Observer[T], error) {
	return genericKind[T, L]().Observe(ctx, client, selector, options)
}

// HandleObjectEvents calls handler for every change to the selected objects, starting with the
// creation of those that exist, until the subscription is stopped or ctx ends. It returns once the
// watch is open. It never polls: a client that cannot watch is an error.
func HandleObjectEvents[T Object, L runtime.Object](ctx context.Context, client Client[L], selector Selector, options Options, handler Handler[T]) (*Subscription[T], error) {
	return genericKind[T, L]().HandleEvents(ctx, client, selector, options, handler)
}

// CollectObject adds the selected objects to a collector, with one watch, and returns at once. An
// object is [Current] when all conditions hold on it; with none given, [ObjectIsReady] decides.
func CollectObject[T Object, L runtime.Object](collector *Collector, client Client[L], selector Selector, options Options, conditions ...Condition[T]) error {
	return genericKind[T, L]().Collect(collector, client, selector, options, ObjectIsReady[T], conditions...)
}

// genericKind is the Kind of a type for which no code was generated.
func genericKind[T Object, L runtime.Object]() *Kind[T, L] {
	return &Kind[T, L]{}
}
