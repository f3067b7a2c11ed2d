package waiter

import (
	"context"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// logLevel is the verbosity of all that the runtime logs: Kubernetes' level for debugging.
const logLevel = 4

// tracker owns a call's stream, and notes how it is doing for errors and logs.
type tracker struct {
	call   *call
	stream *stream.Stream
	log    logr.Logger
	// gvk and namespace start as the call's, and are learnt where a client does not tell.
	gvk       schema.GroupVersionKind
	namespace string

	started, changed          time.Time
	listed, unserved, polling bool
	lastErr                   error
	recovered                 bool
	// caughtUp is the last ticket that the stream has answered, and failedTicket the last whose list failed.
	caughtUp, failedTicket uint64
}

func newTracker(ctx context.Context, c *call) tracker {
	now := time.Now()
	return tracker{
		call: c, stream: stream.New(c.config), log: logr.FromContextOrDiscard(ctx).V(logLevel),
		gvk: c.gvk, namespace: c.namespace, started: now, changed: now,
	}
}

func (t *tracker) note(change stream.Change) {
	switch change.Type {
	case stream.Added, stream.Modified, stream.Deleted:
		t.noteObject(change)
	case stream.Listed:
		t.listed = true
		t.unserved = change.Err != nil
		t.recovered = change.Err == nil
		if t.gvk.Kind == "" {
			t.gvk = change.ListKind.GroupVersion().WithKind(strings.TrimSuffix(change.ListKind.Kind, "List"))
		}
		if t.unserved {
			t.lastErr = change.Err
		}
	case stream.Watching, stream.CaughtUp:
		t.recovered = !t.unserved
		t.caughtUp = max(t.caughtUp, change.Ticket)
		t.polling = t.polling && change.Type != stream.Watching
	case stream.Polling:
		t.polling = true
		t.log.Info("Polling", "kind", t.gvk.Kind, "reason", change.Err.Error())
	case stream.Retrying:
		t.lastErr = change.Err
		t.recovered = false
		t.failedTicket = max(t.failedTicket, change.Ticket)
		t.log.Info("Request failed", "kind", t.gvk.Kind, "err", change.Err.Error())
	case stream.Gap:
		t.log.Info("Gap in history", "kind", t.gvk.Kind, "reason", change.Err.Error())
	}
}

func (t *tracker) noteObject(change stream.Change) {
	t.changed = time.Now()
	t.recovered = true
	if t.gvk.Kind == "" {
		t.gvk = readiness.KindOf(change.Obj)
	}
	if t.namespace == "" && t.call.helper.named {
		t.namespace = change.Obj.GetNamespace()
	}
	if !t.log.Enabled() {
		return
	}
	event := eventOf(change, t.changed)
	before, after := t.call.views(event)
	if changes := transition(event, before, after); changes != nil {
		name := qualifiedName(change.Obj.GetNamespace(), change.Obj.GetName())
		t.log.Info("Transition", "kind", t.gvk.Kind, "object", name, "change", describeChanges(changes))
	}
}

// hasRecovered reports whether reading has worked since lastErr. While a caller waits to catch up, a healthy watch
// does not make up for a list that fails.
func (t *tracker) hasRecovered() bool {
	return t.lastErr != nil && t.recovered && (t.caughtUp >= t.failedTicket || !t.stream.Wanted())
}

// lastAPIError falls back on a refusal that client-go is still sitting out.
func (t *tracker) lastAPIError() error {
	if t.lastErr != nil {
		return t.lastErr
	}
	return t.stream.HiddenRefusal()
}

// cacheHint names the likely cause if the first read hangs inside the client.
func (t *tracker) cacheHint() string {
	if t.listed || !t.stream.IsHeldInClient() {
		return ""
	}
	return "the read never left the client. A cache waits like this when the server refuses its informer, as with 403 Forbidden, and only " +
		"logs why: check that it may list and watch this kind, or read through mgr.GetAPIReader() to see the error. " +
		"A rate limiter or slow discovery can also hold a read"
}

// explain starts an Error with what is known about the stream.
func (t *tracker) explain() *Error {
	e := &Error{
		GVK: t.gvk, Namespace: t.namespace, Elapsed: time.Since(t.started), Quiet: time.Since(t.changed),
		Listed: t.listed, LastAPIError: t.lastAPIError(), Recovered: t.hasRecovered(), Polling: t.polling, hint: t.cacheHint(), scope: t.call.scope,
	}
	if t.call.helper.named {
		e.Name = t.call.onlyName()
	} else {
		e.Selector = text.Line(t.call.selector.describe(), maxName)
	}
	return e
}
