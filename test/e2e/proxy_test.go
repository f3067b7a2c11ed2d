package e2e

import (
	"context"
	"net/http"
	"testing"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
)

var (
	gets    = []faultproxy.Verb{faultproxy.Get}
	lists   = []faultproxy.Verb{faultproxy.List}
	watches = []faultproxy.Verb{faultproxy.Watch}
)

func typedFixture(s *store, client waiter.Client[setList]) *fixture[set, setList] {
	return &fixture[set, setList]{store: s, helpers: generated, client: client}
}

// proxied returns a fixture that reads through a proxy and writes past it.
func proxied(t *testing.T, p *plane) (*fixture[set, setList], *faultproxy.Proxy) {
	t.Helper()
	proxy, err := faultproxy.Start(p.Config())
	must(t, err)
	t.Cleanup(proxy.Close)
	s := p.store(t)
	return typedFixture(s, typedClient(t, proxy.Config(), s.namespace)), proxy
}

// outage cuts the open watches once there are that many, and holds back new ones during meanwhile.
// If expire is set, each of them then finds its place in history gone.
func outage(t *testing.T, proxy *faultproxy.Proxy, open int, expire bool, meanwhile func()) {
	t.Helper()
	must(t, proxy.WaitForWatches(patient(t), open))
	over := make(chan struct{})
	defer close(over)
	proxy.Inject(faultproxy.Rule{Verbs: watches, Times: open, Fault: func(ctx context.Context, w http.ResponseWriter, r faultproxy.Request) bool {
		return faultproxy.DelayUntil(over)(ctx, w, r) && (!expire || faultproxy.ErrorEvent(http.StatusGone)(ctx, w, r))
	}})
	proxy.CloseWatches()
	must(t, proxy.WaitForFaults(patient(t)))
	meanwhile()
}

func verbs(requests []faultproxy.Request) []string {
	return mapped(requests, func(r faultproxy.Request) string { return string(r.Verb) })
}
