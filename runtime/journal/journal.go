package journal

import (
	"cmp"
	"context"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
	"github.com/waiter-gen/waiter-gen/runtime/report"
)

// Options adjusts a [Journal]. The zero value only logs.
type Options struct {
	// Dir, if set, gets a directory for each test that fails, with the whole account, the last known
	// version of each object, and a timeline page.
	Dir string
}

// Journal records the requests of a suite. Make one with [New]. It is safe for concurrent use, starts
// nothing, and needs no closing.
type Journal struct {
	dir string
	log *traffic.Log

	mu sync.Mutex
	// running is replaced and never changed, so that a request can go through it without the lock.
	running []*test
}

// New returns an empty journal.
func New(options Options) *Journal {
	return &Journal{dir: options.Dir, log: traffic.NewLog()}
}

// ForTest returns a copy of config for the test's own clients. What they read last is what a report
// takes the test to have waited for.
//
// A controller may share such a client: what it asks from within a Reconcile method is told as the operator's.
// One that has no such method needs clients of its own, from [Journal.For].
func (j *Journal) ForTest(config *rest.Config) *rest.Config { return j.For(traffic.Test, config) }

// For returns a copy of config for something else that runs in this process, such as a manager or a
// stand-in for the kubelet. A report tells its writes under the actor's name, and says if there were none.
func (j *Journal) For(actor string, config *rest.Config) *rest.Config {
	if config == nil {
		return nil // Whatever is built from it says so.
	}
	actor = cmp.Or(actor, "operator")
	j.log.Introduce(actor)
	return j.log.Wrap(actor, config, j.beforeRequest)
}

// ReportOnFailure logs what happened between now and the test's failure, if it fails. Call it before
// the test registers any clean-up: in Ginkgo, from a BeforeEach at the top level, with GinkgoT().
//
// Tests that run in parallel in one process give their namespaces, so that each report has only its own.
func (j *Journal) ReportOnFailure(t report.TB, namespaces ...string) {
	t.Helper()
	running := j.start(t, namespaces)
	t.Cleanup(func() {
		t.Helper()
		j.stop(running)
		// A testing.T that panics is marked as failed only after its clean-up.
		if t.Failed() || traffic.WhoCalls(context.Background()).Panicking {
			t.Logf("%s", running.report(j.dir))
		}
	})
}
