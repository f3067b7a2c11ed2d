package source

import (
	"context"
	"fmt"
	goruntime "runtime"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// returnGrace is how long a client has to return by itself, with its own error, once its context has ended.
const returnGrace = 50 * time.Millisecond

// Interruptible returns s with calls that return once until has ended, even if the client's do not.
// controller-runtime's discovery and client-go's credential plugins take no context.
//
// A request's own deadline is left to the client. A fake that is slow must not look like a rate limiter:
// the streaming list that would follow makes it replay every object, and panic.
func (s Source) Interruptible(until context.Context) Source {
	prompt := s
	prompt.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return interruptibly(until, func() (runtime.Object, error) { return s.List(ctx, options) }, nil)
	}
	if s.Get != nil {
		prompt.Get = func(ctx context.Context, name string) (runtime.Object, error) {
			return interruptibly(until, func() (runtime.Object, error) { return s.Get(ctx, name) }, nil)
		}
	}
	if s.Watch != nil {
		prompt.Watch = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return interruptibly(until, func() (watch.Interface, error) { return s.Watch(ctx, options) }, func(late watch.Interface) {
				if late != nil {
					late.Stop()
				}
			})
		}
	}
	if s.Informer != nil {
		prompt.Informer = func(ctx context.Context) (Informer, error) {
			return interruptibly(until, func() (Informer, error) { return s.Informer(ctx) }, nil)
		}
	}
	return prompt
}

// outcome is how a call ended: by returning, by a panic or, with neither, by runtime.Goexit.
type outcome[R any] struct {
	result   R
	err      error
	returned bool
	panicked any
}

// resume ends the caller's function as the call ended. A fake's reactor may panic or call t.Fatal.
func (o outcome[R]) resume() (R, error) {
	if o.panicked != nil {
		panic(o.panicked)
	}
	if !o.returned {
		goruntime.Goexit()
	}
	return o.result, o.err
}

// Interruptibly returns what call does, or an error once ctx has ended, even if call does not return.
func Interruptibly[R any](ctx context.Context, call func() (R, error)) (R, error) {
	return interruptibly(ctx, call, nil)
}

// interruptibly runs call on a goroutine, which it abandons if call outlasts ctx. release, if set, gets
// the result of an abandoned call that succeeds.
func interruptibly[R any](ctx context.Context, call func() (R, error), release func(R)) (R, error) {
	done := make(chan outcome[R])
	abandoned := make(chan struct{})
	go func() {
		var o outcome[R]
		defer func() {
			o.panicked = recover()
			select {
			case done <- o:
			case <-abandoned:
				if o.returned && o.err == nil && release != nil {
					release(o.result)
				}
			}
		}()
		o.result, o.err = call()
		o.returned = true
	}()
	select {
	case o := <-done:
		return o.resume()
	case <-ctx.Done():
	}
	select {
	case o := <-done:
		return o.resume()
	case <-time.After(returnGrace):
		close(abandoned)
		var none R
		return none, fmt.Errorf("the client did not return, as when its discovery stalls: %w", ctx.Err())
	}
}
