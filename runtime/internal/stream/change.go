package stream

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// Type says what a Change is.
type Type int

// The first three types carry an object. The rest report the state of the stream itself.
const (
	Added Type = iota
	Modified
	Deleted
	// Listed ends the Partial changes that come from one list. Err is set if the server does not
	// serve the resource.
	Listed
	// Watching says that a watch is open.
	Watching
	// Polling says that there is no watch from here on, and Err says why.
	Polling
	// Retrying says that a request failed with Err. Ticket is set if it was made for a CatchUp.
	Retrying
	// Gap says that changes since Time may be missing, and Err says why.
	Gap
	// CaughtUp answers every CatchUp up to Ticket: what was written before Time has been delivered.
	CaughtUp
	// Tick says that nothing has come for a PollInterval. It needs Config.RunAhead.
	Tick
)

// Change is one item of a stream. Its Type says which other fields are set.
type Change struct {
	Type Type
	// Obj is the object's new state or, on Deleted, its last. Old is set on Modified. The stream
	// keeps both, so they must not be modified.
	Obj, Old object.Object
	// Partial marks an object change that belongs with those after it, as the changes from one
	// list do. The selection as a whole should not be judged until the rest have come.
	Partial bool
	// Behind, with Config.RunAhead, says that the objects delivered so far may no longer be the present ones: this
	// change is older than PollInterval and a newer one waits, a late watch has replayed it, or it is a Tick while no watch is open.
	Behind bool
	// ReplacedBy is set on Deleted if the name is known to have passed to another object.
	ReplacedBy types.UID
	// ListKind is set on Listed if the list named its kind.
	ListKind schema.GroupVersionKind
	Ticket   uint64
	// Time, on an object change, is one by which it is known to have been written, or zero.
	Time time.Time
	Err  error
}
