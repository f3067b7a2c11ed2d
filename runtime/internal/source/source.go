// Package source describes what a client can do, whichever library it comes from.
package source

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// Informer is the part of a shared informer that a stream uses.
type Informer interface {
	AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)
	RemoveEventHandler(handle cache.ResourceEventHandlerRegistration) error
}

// Source is a client, reduced to the ways in which it can read one resource. List and
// Convert are required; the others are nil where the client lacks them.
type Source struct {
	List     func(context.Context, metav1.ListOptions) (runtime.Object, error)
	Get      func(ctx context.Context, name string) (runtime.Object, error)
	Watch    func(context.Context, metav1.ListOptions) (watch.Interface, error)
	Informer func(context.Context) (Informer, error)
	// LeaveCache is set if Get and List may read a cache although Watch does not. It makes them ask the server.
	LeaveCache func()
	// NoNamespace says that the client is known to have none.
	NoNamespace bool
	// Convert returns what the client delivered as the Go type that the caller expects. An error ends
	// the stream, unless it is an [UndecodableError].
	Convert func(runtime.Object) (object.Object, error)
}

// UndecodableError stands for the error that a typed client would have had in decoding an object. A later write may mend it.
type UndecodableError struct{ Err error }

func (e UndecodableError) Error() string { return e.Err.Error() }
