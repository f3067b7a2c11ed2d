package journal

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/account"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
	"github.com/waiter-gen/waiter-gen/runtime/report"
)

// No test library says when a test fails. So each request first asks whether it has, and the first to find
// that it has marks the moment: before the clean-up that the request belongs to has changed anything.

// test is a test that is running.
type test struct {
	report.TB
	name     string
	log      *traffic.Log
	inGinkgo bool

	mu    sync.Mutex
	scope account.Test
	// failure is nil until the test has failed.
	failure *failure
}

// failure is the account of a test, up to the moment at which it failed.
type failure struct {
	// done is closed once one of the other fields is set.
	done    chan struct{}
	account *account.Account
	fault   error
}

func (j *Journal) start(tb report.TB, namespaces []string) *test {
	t := &test{
		TB: tb, name: tb.Name(), log: j.log, inGinkgo: traffic.WhoCalls(context.Background()).InGinkgo,
		scope: account.Test{Start: time.Now(), Namespaces: slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool { return name == "" })},
	}
	t.scope.LastPassing = t.scope.Start
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, other := range j.running {
		// A subtest's requests are also its parent's.
		if !strings.HasPrefix(t.name+"/", other.name+"/") {
			other.mu.Lock()
			t.scope.Overlap(other.scope)
			other.scope.Overlap(t.scope)
			other.mu.Unlock()
		}
	}
	j.running = append(slices.Clip(j.running), t)
	return t
}

func (j *Journal) stop(t *test) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.running = slices.DeleteFunc(slices.Clone(j.running), func(other *test) bool { return other == t })
}

func (j *Journal) beforeRequest(ctx context.Context, e *traffic.Exchange, caller traffic.Caller) {
	j.mu.Lock()
	running := j.running
	j.mu.Unlock()
	for _, t := range running {
		if f := t.failureBefore(e, caller); f != nil && e.Verb.Writes() && (e.Actor == traffic.Test || caller.OnTest) {
			f.wait(ctx)
		}
	}
}

// failureBefore returns the test's failure, if there has been one and the request may be the test's.
func (t *test) failureBefore(e *traffic.Exchange, caller traffic.Caller) *failure {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.scope.MayOwn(e.Target):
		return nil
	case t.inGinkgo && !caller.InGinkgo:
		// Ginkgo changes a spec's state without a lock, so only the spec's own goroutine may ask.
	case caller.OnTest && caller.Panicking, t.Failed():
		t.markFailure()
	case caller.OnTest, t.failure == nil:
		t.failure = nil // It may have recovered from a panic, or this may be its next attempt.
		t.scope.LastPassing = time.Now()
	}
	return t.failure
}

func (t *test) markFailure() {
	if t.failure != nil {
		return
	}
	f := &failure{done: make(chan struct{})}
	t.failure = f
	scope, snapshot := t.scope, t.log.Snapshot()
	go func() {
		defer close(f.done)
		f.fault = unlessItPanics(func() { f.account = account.New(scope, t.log, snapshot) })
	}()
}

// wait holds a request back until the account has read what it needs, but leaves the request half of its time.
func (f *failure) wait(ctx context.Context) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	select {
	case <-f.done:
	case <-ctx.Done():
	}
}

func (t *test) report(dir string) string {
	t.mu.Lock()
	t.markFailure()
	f := t.failure
	t.mu.Unlock()
	<-f.done
	var text string
	fault := f.fault
	if fault == nil {
		fault = unlessItPanics(func() {
			f.account.Conclude()
			text = f.account.Report(save(f.account, dir, t.name))
		})
	}
	if fault != nil {
		return fault.Error()
	}
	return text
}

// save returns the report's last line.
func save(a *account.Account, dir, testName string) string {
	if dir == "" {
		return ""
	}
	saved, err := a.Save(dir, testName)
	if err != nil {
		return fmt.Sprintf("nothing: %v; set Options.Dir to a directory that can be written", err)
	}
	return saved + string(filepath.Separator)
}

// unlessItPanics keeps a fault of the journal's from ending the suite, and hiding the failure that it was to explain.
func unlessItPanics(work func()) (fault error) {
	defer func() {
		if r := recover(); r != nil {
			fault = fmt.Errorf("the journal could not tell what happened, which is a bug in waiter-gen: %v", r)
		}
	}()
	work()
	return nil
}
