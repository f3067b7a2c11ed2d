package e2e

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
)

var errGaveUp = errors.New("the test gave up")

// call is a blocking helper that runs in the background. A test learns how far it has come from
// the progress report that it offers to Ginkgo, and so needs neither a sleep nor a tight deadline.
type call[R any] struct {
	t      *testing.T
	cancel context.CancelCauseFunc
	report atomic.Pointer[func() string]

	done   chan struct{}
	result R
	err    error
}

func start[R any](t *testing.T, helper func(context.Context) (R, error)) *call[R] {
	ctx, cancel := context.WithCancelCause(t.Context())
	c := &call[R]{t: t, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.result, c.err = helper(context.WithValue(ctx, "GINKGO_SPEC_CONTEXT", c))
	}()
	t.Cleanup(func() { receive(t, c.done) })
	return c
}

// startErr is start for a helper that returns only an error.
func startErr(t *testing.T, helper func(context.Context) error) *call[struct{}] {
	return start(t, func(ctx context.Context) (struct{}, error) { return struct{}{}, helper(ctx) })
}

func (c *call[R]) AttachProgressReporter(report func() string) (detach func()) {
	c.report.Store(&report)
	return func() { c.report.Store(nil) }
}

// reports returns once the helper, still waiting, has a report with all the fragments.
func (c *call[R]) reports(fragments ...string) {
	c.t.Helper()
	eventually(c.t, func() error {
		c.t.Helper()
		select {
		case <-c.done:
			c.t.Fatalf("the call ended with error %v\nwant it still waiting, with %q", c.err, fragments)
		default:
		}
		var text string
		if report := c.report.Load(); report != nil {
			text = (*report)()
		}
		if !containsAll(text, fragments) {
			return fmt.Errorf("the call reports %q, want %q", text, fragments)
		}
		return nil
	})
}

func (c *call[R]) ends() (R, error) {
	c.t.Helper()
	select {
	case <-c.done:
	case <-patient(c.t).Done():
		c.cancel(errGaveUp)
		receive(c.t, c.done)
		c.t.Fatalf("the call did not end: %v", c.err)
	}
	return c.result, c.err
}

func (c *call[R]) succeeds() R {
	c.t.Helper()
	result, err := c.ends()
	must(c.t, err)
	return result
}

func (c *call[R]) failsWith(target error, fragments ...string) R {
	c.t.Helper()
	result, err := c.ends()
	wantError(c.t, err, target, fragments...)
	return result
}

// waitsOn checks that the helper comes to report the fragments and goes on waiting, and then ends it.
func (c *call[R]) waitsOn(fragments ...string) (R, error) {
	c.t.Helper()
	c.reports(fragments...)
	c.cancel(errGaveUp)
	return c.failsWith(errGaveUp, fragments...), c.err
}

// Fragments of reports that tests wait for.
const (
	notSeen      = "no such object"
	noneSelected = "nothing matched"
	notDeleting  = "deletion has not been asked for"
	wasSeen      = "history:"
)
