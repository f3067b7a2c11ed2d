package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

const (
	// patience bounds what should succeed. Only a failing test uses it up.
	patience = time.Minute
	// forever is a period that no test sees the end of.
	forever = time.Hour
	// moment is a period that a test sits through.
	moment = 100 * time.Millisecond
)

var (
	defaults   = waiter.Options{}
	everything = waiter.Selector{}
)

func named(names ...string) waiter.Selector { return waiter.Selector{Names: names} }

// patient returns a context for something that should succeed.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks that err matches target and that its text holds each fragment.
func wantError(t *testing.T, err, target error, fragments ...string) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v\nwant an error that matches %q", err, target)
	}
	wantText(t, err, fragments...)
}

// wantText checks that there is an error and that its text holds each fragment.
func wantText(t *testing.T, err error, fragments ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", fragments)
	}
	if !containsAll(err.Error(), fragments) {
		t.Fatalf("got %v\nwant an error with %q", err, fragments)
	}
}

func containsAll(text string, fragments []string) bool {
	return !slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(text, fragment) })
}

func explanation(t *testing.T, err error) *waiter.Error {
	t.Helper()
	failure, ok := errors.AsType[*waiter.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *waiter.Error", err)
	}
	return failure
}

func wantEqual[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

// eventually polls until check returns nil.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	var last error
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		t.Fatal(last)
	}
}

func receive[V any](t *testing.T, from <-chan V) V {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing arrived on the channel")
		panic("unreachable")
	}
}

// journal gathers lines from callbacks.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) add(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

func (j *journal) all() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.lines)
}

// about returns the lines that concern one object. Order is promised only among those.
func (j *journal) about(name string) []string {
	return slices.DeleteFunc(j.all(), func(line string) bool { return !strings.Contains(line, " "+name+"@") })
}

func (j *journal) await(t *testing.T, line string) {
	t.Helper()
	eventually(t, func() error {
		if lines := j.all(); !slices.Contains(lines, line) {
			return fmt.Errorf("got %q, want %q among them", lines, line)
		}
		return nil
	})
}

// recordingHandler writes every event to the journal, as describe would.
func recordingHandler[T waiter.Object](j *journal) waiter.Handler[T] {
	record := func(action waiter.Action) func(context.Context, T) error {
		return func(_ context.Context, obj T) error {
			j.add(describe(waiter.Event[T]{Action: action, Obj: obj}))
			return nil
		}
	}
	return waiter.Handler[T]{
		OnCreate: record(waiter.Added), OnDelete: record(waiter.Deleted), OnGeneric: record(waiter.Generic),
		OnUpdate: func(_ context.Context, old, obj T) error {
			j.add(describe(waiter.Event[T]{Action: waiter.Modified, Old: old, Obj: obj}))
			return nil
		},
	}
}

// describe gives "ADDED a@1" or "MODIFIED a@1>2", where the numbers are steps.
func describe[T waiter.Object](event waiter.Event[T]) string {
	if event.Action == waiter.Modified {
		return fmt.Sprintf("%s %s>%s", event.Action, version(event.Old), stepOf(event.Obj))
	}
	return fmt.Sprintf("%s %s", event.Action, version(event.Obj))
}

func describeAll[T waiter.Object](events []waiter.Event[T]) []string {
	return mapped(events, describe[T])
}

func versions[T waiter.Object](objects []T) []string {
	return mapped(objects, func(obj T) string { return version(obj) })
}

func mapped[V any](values []V, line func(V) string) []string {
	lines := make([]string, len(values))
	for i, value := range values {
		lines[i] = line(value)
	}
	return lines
}

// stopsWith stops an observer and checks that its history is complete and as given.
func stopsWith[T waiter.Object](t *testing.T, observer *waiter.Observer[T], want ...string) {
	t.Helper()
	events, err := observer.Stop(patient(t))
	must(t, err)
	wantLines(t, describeAll(events), want...)
}

// stopsWithDespiteGaps is stopsWith for an observer that may have had to list again, which loses
// the order between objects.
func stopsWithDespiteGaps[T waiter.Object](t *testing.T, observer *waiter.Observer[T], want ...string) {
	t.Helper()
	events, err := observer.Stop(patient(t))
	if !errors.Is(err, waiter.ErrGap) {
		must(t, err)
	}
	wantLines(t, slices.Sorted(slices.Values(describeAll(events))), slices.Sorted(slices.Values(want))...)
}
