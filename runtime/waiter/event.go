package waiter

import (
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
)

// Action says what happened to an object.
type Action = watch.EventType

// An object that enters the selection is Added, and one that leaves it is Deleted.
const (
	Added    Action = watch.Added
	Modified Action = watch.Modified
	Deleted  Action = watch.Deleted
	// Generic is the action of an event sent by [Subscription.Trigger].
	Generic Action = "GENERIC"
)

// Event is one change to an object.
type Event[T Object] struct {
	Action Action
	// Obj is the object after the change or, if it was deleted, as it last was.
	Obj T
	// Old is the object before the change. It is set only for Modified.
	Old T
	// Time is when the event arrived, by the local clock.
	Time time.Time
}

var actions = [...]Action{stream.Added: Added, stream.Modified: Modified, stream.Deleted: Deleted}

func eventOf(change stream.Change, at time.Time) Event[Object] {
	return Event[Object]{Action: actions[change.Type], Obj: change.Obj, Old: change.Old, Time: at}
}

func typedEvent[T Object](e Event[Object]) Event[T] {
	return Event[T]{Action: e.Action, Obj: as[T](e.Obj), Old: as[T](e.Old), Time: e.Time}
}
