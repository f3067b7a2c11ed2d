package e2e

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"testing"

	"go.uber.org/goleak"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func TestAThousandWaitsLeaveNothingBehind(t *testing.T) {
	const waits = 1000
	f, proxy := proxied(t, newPlane)
	f.create("a")
	before := goleak.IgnoreCurrent()

	broken := errors.New("broken")
	outcomes := []error{nil, broken, context.Canceled}
	var calls []*call[struct{}]
	for i := range waits {
		want := outcomes[i%len(outcomes)]
		calls = append(calls, startErr(t, func(ctx context.Context) error {
			// Only the last outcome ends the context, which would hide a leak.
			ctx, cancel := context.WithCancel(ctx)
			t.Cleanup(cancel)
			_, err := f.waitForState(ctx, f.client, "a", waiter.Options{StallTimeout: forever}, func(obj set) (bool, error) {
				switch {
				case stepOf(obj) == "1":
					return false, nil
				case errors.Is(want, context.Canceled):
					cancel()
					return false, nil
				default:
					return want == nil, want
				}
			})
			if !errors.Is(err, want) {
				return fmt.Errorf("got %w, want %w", err, want)
			}
			return nil
		}))
		// Started all at once, each would make the proxy dial the server.
		if (i+1)%10 == 0 {
			must(t, proxy.WaitForWatches(patient(t), i+1))
		}
	}
	// Each wait ends at the first of these, with the second pending.
	deliver := proxy.HoldEvents()
	f.update("a", step(2))
	f.update("a", step(3))
	deliver()
	for _, w := range calls {
		w.succeeds()
	}

	must(t, proxy.WaitForWatches(patient(t), 0))
	proxy.Close()
	eventually(t, func() error { return goleak.Find(before) })
}

func TestStoppingLeavesNothingBehind(t *testing.T) {
	f, proxy := proxied(t, newPlane)
	f.create("a")
	before := goleak.IgnoreCurrent()
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()

	for _, ctx := range []context.Context{patient(t), expired} {
		var c *waiter.Collector
		c = newCollector(t, func(waiter.ObjectStatus) { c.Snapshot() })
		o := f.observe(everything, defaults)
		s := f.handle(everything, waiter.Handler[set]{OnUpdate: func(context.Context, set, set) error {
			o.Events()
			c.Snapshot()
			return nil
		}})
		must(t, f.collect(c, f.client, everything, defaults))
		must(t, proxy.WaitForWatches(patient(t), 3))
		f.update("a", newGeneration)

		for range 2 {
			events, err := o.Stop(ctx)
			if err != nil && !errors.Is(err, ctx.Err()) || len(events) == 0 {
				t.Errorf("the observer stopped with %d events and %v, want some and %v", len(events), err, ctx.Err())
			}
			if err := s.Stop(ctx); err != nil && !errors.Is(err, ctx.Err()) {
				t.Errorf("the subscription stopped with %v, want %v", err, ctx.Err())
			}
			c.Stop()
		}
		receive(t, s.Done())
		must(t, proxy.WaitForWatches(patient(t), 0))
	}
	proxy.Close()
	eventually(t, func() error { return goleak.Find(before) })
}

// abruptEnds are the ways in which a callback may fail to return. t.FailNow calls Goexit.
var abruptEnds = map[string]func(){
	"panic":   func() { panic("out of cheese") },
	"FailNow": goruntime.Goexit,
}

func TestAConditionThatDoesNotReturn(t *testing.T) {
	t.Parallel()
	for name, end := range abruptEnds {
		parallel(t, name, func(t *testing.T) {
			f, proxy := proxied(t, newPlane)
			f.create("a")
			var recovered any
			returned := false
			w := startErr(t, func(ctx context.Context) error {
				defer func() { recovered = recover() }()
				_, err := f.waitForState(ctx, f.client, "a", waiter.Options{StallTimeout: forever}, func(obj set) (bool, error) {
					if stepOf(obj) == "2" {
						end()
					}
					return false, nil
				})
				returned = true
				return err
			})
			must(t, proxy.WaitForWatches(patient(t), 1))
			f.update("a", step(2))
			w.succeeds()
			wantEqual(t, "the wait returned", returned, false)
			wantEqual(t, "the caller got the panic", recovered == "out of cheese", name == "panic")
			must(t, proxy.WaitForWatches(patient(t), 0))
		})
	}
}

func TestAHandlerThatDoesNotReturn(t *testing.T) {
	t.Parallel()
	for name, end := range abruptEnds {
		parallel(t, name, func(t *testing.T) {
			f, proxy := proxied(t, newPlane)
			s := f.handle(everything, waiter.Handler[set]{OnCreate: func(context.Context, set) error { end(); return nil }})
			f.create("a")
			receive(t, s.Done())
			wantText(t, s.Err(), name)
			wantText(t, s.Stop(patient(t)), name)
			must(t, proxy.WaitForWatches(patient(t), 0))
		})
	}
}
