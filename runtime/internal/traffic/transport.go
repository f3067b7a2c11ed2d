package traffic

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
)

// reconciler is the actor of a Reconcile that uses the test's client.
const reconciler = "operator"

// Hook is called before a request is sent, and on its goroutine.
type Hook func(ctx context.Context, e *Exchange, caller Caller)

// Wrap returns a copy of config whose requests go into the log under the actor's name.
func (l *Log) Wrap(actor string, config *rest.Config, before Hook) *rest.Config {
	// rest.CopyConfig would write to the original's ExecProvider.
	server := *config
	wrapped := *config
	var prefix string
	if url, _, err := rest.DefaultServerUrlFor(&server); err == nil { // Otherwise no client can be built from it.
		prefix = strings.TrimSuffix(url.Path, "/")
	}
	wrapped.Wrap(func(next http.RoundTripper) http.RoundTripper {
		if inner, ok := next.(*transport); ok && inner.log == l { // The config had another actor's name.
			next = inner.next
		}
		return &transport{next: next, log: l, actor: actor, server: &server, prefix: prefix, before: before, ofManager: WhoCalls(context.Background()).NewManager}
	})
	return &wrapped
}

type transport struct {
	next   http.RoundTripper
	log    *Log
	actor  string
	server *rest.Config
	prefix string
	before Hook
	// ofManager says that it serves a manager, whose client a test may borrow.
	ofManager bool
}

// WrappedRoundTripper lets client-go reach the transport below, to close its idle connections.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	request, ok := parse(req, t.prefix)
	if !ok || causes.IsSearch(req.Context()) {
		return t.next.RoundTrip(req)
	}
	caller := WhoCalls(req.Context())
	e := &Exchange{Request: request, Actor: t.actorOf(caller), Server: t.server, Informer: caller.Informer, Shared: t.actor == Test && caller.Reconciling}
	t.before(req.Context(), e, caller)
	if e.Verb.Writes() {
		e.Sent = copyOfBody(req)
	}
	e.Start = time.Now()
	t.log.begin(e)

	resp, err := t.next.RoundTrip(req)
	if err != nil {
		e.Err = err
		t.log.end(e)
		return resp, err
	}
	e.Code = resp.StatusCode
	e.Answer.contentType = resp.Header.Get("Content-Type")
	switch {
	case e.IsStream(), resp.Body == nil, resp.StatusCode == http.StatusSwitchingProtocols:
		t.log.end(e)
	case e.isWorthKeeping(), e.HoldsSecret() && e.Verb != Watch:
		resp.Body = &tee{ReadCloser: resp.Body, log: t.log, exchange: e, copies: e.Verb != Watch || !e.Succeeded()}
	default:
		t.log.end(e)
	}
	return resp, nil
}

// actorOf allows for a client that a test shares with its controller.
func (t *transport) actorOf(caller Caller) string {
	switch {
	case t.actor == Test && caller.Reconciling:
		return reconciler
	case t.actor == Test, caller.Reconciling, caller.Informer:
		return t.actor
	case t.ofManager && (caller.OnTest || caller.ForTest), caller.OnTest && t.log.hasCache(t.actor):
		return Test // It has borrowed a controller's client.
	default:
		return t.actor
	}
}

// copyOfBody leaves req.Body unread. client-go sets GetBody for every object and patch.
func copyOfBody(req *http.Request) Body {
	body := Body{contentType: req.Header.Get("Content-Type")}
	if req.GetBody == nil || req.ContentLength <= 0 || req.ContentLength > MaxBody {
		return body
	}
	reader, err := req.GetBody()
	if err != nil {
		return body
	}
	defer reader.Close()
	content := make([]byte, req.ContentLength)
	if _, err := io.ReadFull(reader, content); err == nil {
		body.add(content)
	}
	return body
}

// tee copies an answer as the client reads it, and never reads ahead.
type tee struct {
	io.ReadCloser
	log    *Log
	copies bool

	mu       sync.Mutex // A watch is closed by another goroutine than reads it.
	exchange *Exchange  // It is nil once it is in the log.
}

func (t *tee) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.exchange != nil && t.copies {
		t.exchange.Answer.add(p[:n])
		if err != nil && !errors.Is(err, io.EOF) {
			t.exchange.Err = err
		}
	}
	if err != nil {
		t.finish()
	}
	return n, err
}

func (t *tee) Close() error {
	t.mu.Lock()
	t.finish()
	t.mu.Unlock()
	return t.ReadCloser.Close()
}

func (t *tee) finish() {
	if t.exchange != nil {
		t.log.end(t.exchange)
		t.exchange = nil
	}
}
