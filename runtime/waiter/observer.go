package waiter

import (
	"context"
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// Observer holds the history of a selection: its existing objects as Added, then every change.
// Start one, act, and then ask what happened. It is safe for concurrent use.
//
// The objects in its events are the history itself: copy one before changing it.
type Observer[T Object] struct{ history *history }

// Events returns the events that have arrived so far.
func (o *Observer[T]) Events() []Event[T] { return snapshot[T](o.history) }

// Follow yields the events so far and then each new one, until ctx or the observer ends.
// [Observer.Err] tells whether any were lost.
func (o *Observer[T]) Follow(ctx context.Context) iter.Seq[Event[T]] {
	return func(yield func(Event[T]) bool) {
		for event := range o.history.follow(ctx) {
			if !yield(typedEvent[T](event)) {
				return
			}
		}
	}
}

// Await returns a copy of the first version of any selected object on which all conditions hold.
// It searches the history, so the state may already have come and gone, and then waits. If only
// one name is selected and its latest version has failed, so does Await.
func (o *Observer[T]) Await(ctx context.Context, conditions ...Condition[T]) (T, error) {
	obj, err := o.history.search(ctx, namesOf(" and ", conditions...), erase(conditions))
	return as[T](object.Clone(obj)), err
}

// AwaitInOrder is Await for states that must occur in this order, each in a later event than the one
// before. It returns a copy of the version that met the last. The events of all selected objects count.
func (o *Observer[T]) AwaitInOrder(ctx context.Context, first Condition[T], then ...Condition[T]) (T, error) {
	states := prepend(first, then)
	obj, err := o.history.search(ctx, namesOf(", then ", states...), slices.Collect(slices.Chunk(erase(states), 1))...)
	return as[T](object.Clone(obj)), err
}

// InOrder catches up with the server and checks that the states occurred in this order, each in a
// later event than the one before. Other events may lie between them, and the events of all
// selected objects count. It fails with [ErrFailed], or with [ErrGap] if the history is incomplete.
func (o *Observer[T]) InOrder(ctx context.Context, first Condition[T], then ...Condition[T]) error {
	states := prepend(first, then)
	return o.history.inOrder(ctx, namesOf(", then ", states...), erase(states))
}

// Never catches up with the server and checks that there was no version on which all conditions
// held. It fails with [ErrFailed], or with [ErrGap] if it cannot tell: the history is incomplete, a
// version could not be evaluated, or one would match but for a stale status and no current one followed.
func (o *Observer[T]) Never(ctx context.Context, condition Condition[T], more ...Condition[T]) error {
	conditions := prepend(condition, more)
	return o.history.never(ctx, namesOf(" and ", conditions...), erase(conditions))
}

// Stop catches up with the server, so that the events include every write that has finished, ends
// the watch and returns the events. They are returned with any error too: [ErrGap] if history was
// lost, or what kept the observer from catching up. Later calls return the same.
//
// The events include those of an object that entered the selection and left it again, which no list
// can show. Ruling one out takes about a second, unless the watch has reached the server's latest
// resourceVersion or every selected name exists. An observer on a cache catches up only with the cache.
func (o *Observer[T]) Stop(ctx context.Context) ([]Event[T], error) {
	err := o.history.finish(ctx)
	return o.Events(), err
}

// Err is nil while the history is complete as far as it goes. Otherwise it matches [ErrGap], or
// what ended the observer early.
func (o *Observer[T]) Err() error { return o.history.incomplete() }

// Recording returns the history so far in a form that does not depend on the kind, for reports.
func (o *Observer[T]) Recording() Recording { return o.history.recording() }

// Recording is an observer's history without the objects. Its text is as the cluster sent it.
type Recording struct {
	GVK        schema.GroupVersionKind
	Start, End time.Time
	Entries    []RecordedEvent
	Gaps       []Gap
}

// RecordedEvent is an [Event] reduced to what all kinds have in common.
type RecordedEvent struct {
	Time            time.Time
	Action          Action
	Namespace, Name string
	UID             types.UID
	Generation      int64
	Terminating     bool
	Status          StatusSummary
}

// Gap is a time for which events may be missing.
type Gap struct {
	From, To time.Time
	Reason   string
}
