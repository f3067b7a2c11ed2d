package e2e

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func observerContracts[T waiter.Object, L runtime.Object]() contracts[T, L] {
	return contracts[T, L]{
		"records what exists and then every change": func(t *testing.T, f *fixture[T, L]) {
			f.create("b")
			f.create("a")
			o := f.observe(everything, defaults)
			wantLines(t, describeAll(o.Events()), "ADDED a@1", "ADDED b@1")
			f.update("a", step(2))
			f.update("a", step(3))
			f.delete("b")
			f.create("c")
			want := []string{"ADDED a@1", "ADDED b@1", "MODIFIED a@1>2", "MODIFIED a@2>3", "DELETED b@1", "ADDED c@1"}
			stopsWith(t, o, want...)
			f.delete("a")
			stopsWith(t, o, want...)
		},
		"sees objects enter and leave the selection": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			o := f.observe(inTeam, defaults)
			f.update("a", joinTeam, step(2))
			f.update("a", leaveTeam, step(3))
			f.update("a", step(4))
			f.delete("a")
			f.create("b", joinTeam)
			stopsWith(t, o, "ADDED a@2", "DELETED a@2", "ADDED b@1")
		},
		"sees a replacement as a deletion and a creation": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			o := f.observe(named("a"), defaults)
			f.create("b")
			f.delete("a")
			f.create("a", step(2))
			stopsWith(t, o, "ADDED a@1", "DELETED a@1", "ADDED a@2")
		},
		"Await searches the history and then waits": func(t *testing.T, f *fixture[T, L]) {
			o := f.observe(everything, defaults)
			f.create("a")
			f.update("a", step(2))
			later := start(t, func(ctx context.Context) (T, error) { return o.Await(ctx, at[T](3)) })
			later.reports("saw a@2")
			gone, err := o.Await(patient(t), at[T](1))
			must(t, err)
			wantEqual(t, "past version", version(gone), "a@1")
			f.update("a", step(3))
			wantEqual(t, "later version", version(later.succeeds()), "a@3")
		},
		"Follow yields the history and then what comes": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			var got []string
			for event := range f.observe(everything, defaults).Follow(patient(t)) {
				if got = append(got, describe(event)); event.Action == waiter.Deleted {
					break
				}
				f.delete("a")
			}
			wantLines(t, got, "ADDED a@1", "DELETED a@1")
		},
		"InOrder and Never cover finished writes": func(t *testing.T, f *fixture[T, L]) {
			o := f.observe(everything, defaults)
			f.create("a")
			f.update("a", step(2))
			f.update("a", step(3))
			must(t, o.InOrder(patient(t), at[T](1), at[T](3)))
			wantError(t, o.InOrder(patient(t), at[T](3), at[T](2)), waiter.ErrFailed)
			must(t, o.Never(patient(t), at[T](4)))
			f.update("a", step(4))
			wantError(t, o.Never(patient(t), at[T](4)), waiter.ErrFailed)
		},
		"HistoryLimit": func(t *testing.T, f *fixture[T, L]) {
			o := f.observe(everything, waiter.Options{HistoryLimit: 2})
			f.create("a")
			f.update("a", step(2))
			f.update("a", step(3))
			wantError(t, o.Never(patient(t), at[T](1)), waiter.ErrGap)
			events, err := o.Stop(patient(t))
			wantError(t, err, waiter.ErrGap, "HistoryLimit")
			wantLines(t, describeAll(events), "MODIFIED a@1>2", "MODIFIED a@2>3")
		},
	}
}

func handlerContracts[T waiter.Object, L runtime.Object]() contracts[T, L] {
	return contracts[T, L]{
		"has each object's events in order by the end of Stop": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			var got journal
			handler := recordingHandler[T](&got)
			handler.Concurrency = 4
			s := f.handle(everything, handler)
			f.create("b")
			f.update("a", step(2))
			f.update("b", step(2))
			f.update("a", step(3))
			f.delete("a")
			must(t, s.Stop(patient(t)))
			receive(t, s.Done())
			must(t, s.Err())
			wantLines(t, got.about("a"), "ADDED a@1", "MODIFIED a@1>2", "MODIFIED a@2>3", "DELETED a@3")
			wantLines(t, got.about("b"), "ADDED b@1", "MODIFIED b@1>2")
		},
		"retries an event and blocks no other object": func(t *testing.T, f *fixture[T, L]) {
			var got journal
			var mended atomic.Bool
			handler := recordingHandler[T](&got)
			record := handler.OnCreate
			handler.OnCreate = func(ctx context.Context, obj T) error {
				if obj.GetName() == "a" && !mended.Load() {
					return errors.New("not now")
				}
				return record(ctx, obj)
			}
			s := f.handle(everything, handler)
			f.create("a")
			f.update("a", step(2))
			f.create("b")
			got.await(t, "ADDED b@1")
			mended.Store(true)
			must(t, s.Stop(patient(t)))
			wantLines(t, got.all(), "ADDED b@1", "ADDED a@1", "MODIFIED a@1>2")
		},
		"drops an event with a terminal error": func(t *testing.T, f *fixture[T, L]) {
			var got journal
			hopeless, dropped := errors.New("hopeless"), make(chan error, 1)
			handler := recordingHandler[T](&got)
			handler.OnCreate = func(context.Context, T) error { return waiter.Terminal(hopeless) }
			handler.OnError = func(err error) { dropped <- err }
			s := f.handle(everything, handler)
			f.create("a")
			f.update("a", step(2))
			wantError(t, receive(t, dropped), hopeless)
			must(t, s.Stop(patient(t)))
			wantLines(t, got.all(), "MODIFIED a@1>2")
		},
		"filters events and takes generic ones": func(t *testing.T, f *fixture[T, L]) {
			var got journal
			handler := recordingHandler[T](&got)
			handler.Filters = []waiter.Filter[T]{func(e waiter.Event[T]) bool { return stepOf(e.Obj) != "2" }}
			s := f.handle(everything, handler)
			f.create("a")
			f.update("a", step(2))
			f.update("a", step(3))
			got.await(t, "MODIFIED a@2>3")
			s.Trigger(f.state("a", defaults, at[T](3)).succeeds())
			must(t, s.Stop(patient(t)))
			wantLines(t, got.all(), "ADDED a@1", "MODIFIED a@2>3", "GENERIC a@3")
		},
		"gives the callbacks copies": func(t *testing.T, f *fixture[T, L]) {
			var got journal
			handler := recordingHandler[T](&got)
			handler.OnCreate = func(_ context.Context, obj T) error {
				obj.SetAnnotations(nil)
				got.add("spoilt")
				return nil
			}
			s := f.handle(everything, handler)
			f.create("a")
			got.await(t, "spoilt")
			f.state("a", defaults, at[T](1)).succeeds()
			f.update("a", step(2))
			must(t, s.Stop(patient(t)))
			wantLines(t, got.about("a"), "MODIFIED a@1>2")
		},
	}
}
