package source

import (
	"context"
	"net/http/httptrace"
	goruntime "runtime"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type callerKey struct{}

// OnBehalfOfCaller notes the current stack in ctx. A journal tells from it whose requests these are,
// although they are made on other goroutines. The caller must wait for them.
func OnBehalfOfCaller(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, Callers(ctx))
}

// Callers returns the stack that ctx has from [OnBehalfOfCaller], or else the current one.
func Callers(ctx context.Context) []uintptr {
	if stack, ok := ctx.Value(callerKey{}).([]uintptr); ok {
		return stack
	}
	stack := make([]uintptr, 128)
	for {
		if n := goruntime.Callers(2, stack); n < len(stack) {
			return stack[:n]
		}
		stack = make([]uintptr, 4*len(stack))
	}
}

type pastCacheKey struct{}

// PastCache marks reads that are meant for the server, and so must start no informer.
func PastCache(ctx context.Context) context.Context {
	return context.WithValue(ctx, pastCacheKey{}, true)
}

// IsPastCache reports whether ctx has the mark of [PastCache].
func IsPastCache(ctx context.Context) bool { return ctx.Value(pastCacheKey{}) != nil }

// PastCache returns s with that mark on each Get and List.
func (s Source) PastCache() Source {
	marked := s
	marked.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return s.List(PastCache(ctx), options)
	}
	if s.Get != nil {
		marked.Get = func(ctx context.Context, name string) (runtime.Object, error) { return s.Get(PastCache(ctx), name) }
	}
	return marked
}

// Traced makes a call of a client, and reports whether a server answered it. A cache or a fake answers by itself.
func Traced[R any](ctx context.Context, call func(context.Context) (R, error)) (result R, remote bool, err error) {
	var responded atomic.Bool
	result, err = call(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() { responded.Store(true) }}))
	return result, responded.Load(), err
}
