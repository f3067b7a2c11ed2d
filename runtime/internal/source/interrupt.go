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
		return Interruptibly(until, func() (runtime.Object, error) { return s.List(ctx, options) })
	}
	if s.Get != nil {
		prompt.Get = func(ctx context.Context, name string) (runtime.Object, error) {
			return Interruptibly(until, func() (runtime.Object, error) { return s.Get(ctx, name) })
		}
	}
	if s.Watch != nil {
		prompt.Watch = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return start(until, func() (watch.Interface, error) { return s.Watch(ctx, options) }, func(late watch.Interface) {
				if late != nil {
					late.Stop()
				}
			})()
		}
	}
	if s.Informer != nil {
		prompt.Informer = func(ctx context.Context) (Informer, error) {
			return Interruptibly(until, func() (Informer, error) { return s.Informer(ctx) })
		}
	}
	return prompt
}

// WithinGrace returns a context that ends so early that calls under it are over by ctx's deadline.
func WithinGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-2*returnGrace))
	}
	return context.WithCancel(ctx)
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
	return start(ctx, call, nil)()
}

// Start is Interruptibly for calls that run side by side. The function that it returns waits for the result,
// and may be called again. Only one goroutine may call it.
func Start[R any](ctx context.Context, call func() (R, error)) func() (R, error) {
	return start(ctx, call, nil)
}

// start runs call on a goroutine, which is abandoned if call outlasts ctx. release, if set, gets the result of
// an abandoned call that succeeds.
func start[R any](ctx context.Context, call func() (R, error), release func(R)) func() (R, error) {
	var o outcome[R]
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { o.panicked = recover() }()
		o.result, o.err = call()
		o.returned = true
	}()
	began := time.Now()
	return func() (none R, _ error) {
		select {
		case <-done:
			return o.resume()
		case <-ctx.Done():
		}
		select {
		case <-done:
			return o.resume()
		case <-time.After(graceLeft(ctx, began)):
		}
		if release != nil {
			go func() {
				if <-done; o.returned && o.err == nil {
					release(o.result)
				}
			}()
		}
		return none, fmt.Errorf("the client did not return, as when its discovery stalls: %w", ctx.Err())
	}
}

// graceLeft counts from the deadline, if that has passed, so that calls which ran side by side share one grace.
func graceLeft(ctx context.Context, began time.Time) time.Duration {
	if deadline, ok := ctx.Deadline(); ok && deadline.After(began) {
		return max(min(time.Until(deadline), 0)+returnGrace, time.Millisecond)
	}
	return returnGrace
}
