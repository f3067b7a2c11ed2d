package source

import (
	"context"
	"net/http/httptrace"
	goruntime "runtime"
	"sync/atomic"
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

// Traced makes a call of a client, and reports whether a server answered it. A cache or a fake answers by itself.
func Traced[R any](ctx context.Context, call func(context.Context) (R, error)) (result R, remote bool, err error) {
	var responded atomic.Bool
	result, err = call(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() { responded.Store(true) }}))
	return result, responded.Load(), err
}
