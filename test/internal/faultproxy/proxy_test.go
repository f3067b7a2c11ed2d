package faultproxy_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
)

type fixture struct {
	*testing.T
	ctx             context.Context
	proxy           *faultproxy.Proxy
	direct, proxied corev1client.ConfigMapInterface
}

func TestProxy(t *testing.T) {
	plane, err := controlplane.Start(controlplane.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, plane.Stop()) })
	direct := corev1client.NewForConfigOrDie(plane.Config()).ConfigMaps("default")

	for name, test := range map[string]func(fixture){
		"requests": testRequests, "statuses": testStatuses, "new watches": testNewWatches,
		"ending watches": testEndingWatches, "holding": testHolding, "stalls": testStalls, "refusing": testRefusing,
	} {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			proxy, err := faultproxy.Start(plane.Config())
			must(t, err)
			defer proxy.Close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			test(fixture{t, ctx, proxy, direct, corev1client.NewForConfigOrDie(proxy.Config()).ConfigMaps("default")})
		})
	}
}

func testRequests(f fixture) {
	_, err := f.proxied.Get(f.ctx, f.create(), metav1.GetOptions{})
	must(f, err)
	w := f.watch()
	must(f, f.proxy.WaitForWatches(f.ctx, 1))
	w.Stop()
	must(f, f.proxy.WaitForWatches(f.ctx, 0))

	var got []string
	for _, r := range f.proxy.Requests() {
		got = append(got, string(r.Verb)+" "+r.Resource)
	}
	if want := []string{"get configmaps", "list configmaps", "watch configmaps"}; !slices.Equal(got, want) {
		f.Errorf("requests are %q, want %q", got, want)
	}
}

func testStatuses(f fixture) {
	f.proxy.Inject(faultproxy.Rule{Resource: "pods", Fault: faultproxy.Drop()})
	f.proxy.Inject(faultproxy.Rule{Verbs: []faultproxy.Verb{faultproxy.Get}, Fault: faultproxy.Drop()})
	for code, is := range map[int]func(error) bool{
		403: apierrors.IsForbidden, 405: apierrors.IsMethodNotSupported, 410: apierrors.IsResourceExpired,
		429: apierrors.IsTooManyRequests, 500: apierrors.IsInternalError, 503: apierrors.IsServiceUnavailable,
	} {
		f.proxy.Inject(faultproxy.Rule{Times: 1, Fault: faultproxy.Status(code)})
		if err := f.list(); !is(err) {
			f.Errorf("status %d arrived as %v", code, err)
		}
	}

	before := len(f.proxy.Requests())
	f.proxy.Inject(faultproxy.Rule{Times: 1, Fault: faultproxy.RetryAfter(http.StatusTooManyRequests, 1)})
	f.proxy.Inject(faultproxy.Rule{Times: 1, Fault: faultproxy.Drop()})
	must(f, f.list())
	must(f, f.proxy.WaitForFaults(f.ctx))
	if got := len(f.proxy.Requests()) - before; got != 3 {
		f.Errorf("the client made %d attempts, want 3", got)
	}
}

func testNewWatches(f fixture) {
	watches := []faultproxy.Verb{faultproxy.Watch}
	f.proxy.Inject(faultproxy.Rule{Verbs: watches, Times: 1, Fault: faultproxy.ErrorEvent(http.StatusGone)})
	remove := f.proxy.Inject(faultproxy.Rule{Verbs: watches, Fault: faultproxy.EmptyWatch()})
	f.wantEnd(f.watch(), "Expired")
	f.wantEnd(f.watch())
	remove()
	w := f.watch()
	defer w.Stop()
	f.wantAdded(w, f.create())
}

func testEndingWatches(f fixture) {
	w := f.watch()
	f.wantAdded(w, f.create())
	f.proxy.ExpireWatches()
	f.wantEnd(w, "Expired")

	for _, end := range []func(){f.proxy.CloseWatches, f.proxy.DropConnections} {
		w = f.watch()
		end()
		if n := f.proxy.OpenWatches(); n != 0 {
			f.Errorf("%d watches are still open", n)
		}
		f.wantEnd(w)
	}
}

func testHolding(f fixture) {
	release := f.proxy.HoldEvents()
	lost := f.watch()
	f.create()
	f.proxy.CloseWatches()
	f.wantEnd(lost)

	held := f.watch()
	defer held.Stop()
	first, second := f.create(), f.create()
	release()
	f.wantAdded(held, first)
	f.wantAdded(held, second)
}

func testStalls(f fixture) {
	stalled := f.watch()
	f.proxy.StallWatches()
	w := f.watch()
	defer w.Stop()
	f.wantAdded(w, f.create())
	f.proxy.CloseWatches()
	f.wantEnd(stalled)

	f.proxy.Inject(faultproxy.Rule{Fault: faultproxy.Stall()})
	ctx, cancel := context.WithCancel(f.ctx)
	go func() {
		defer cancel()
		if err := f.proxy.WaitForRequests(ctx, 1, faultproxy.Get); err != nil {
			f.Error(err)
		}
	}()
	if _, err := f.proxied.Get(ctx, "any", metav1.GetOptions{}); !errors.Is(err, context.Canceled) {
		f.Errorf("a stalled request gave %v, want it cancelled", err)
	}
}

func testRefusing(f fixture) {
	f.proxy.Refuse()
	if err := f.list(); !errors.Is(err, syscall.ECONNREFUSED) {
		f.Errorf("got %v, want a refused connection", err)
	}
	must(f, f.proxy.Accept())
	must(f, f.list())
}

func (f fixture) create() (name string) {
	created, err := f.direct.Create(f.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "a-"}}, metav1.CreateOptions{})
	must(f, err)
	return created.Name
}

func (f fixture) list() error {
	_, err := f.proxied.List(f.ctx, metav1.ListOptions{})
	return err
}

func (f fixture) watch() watch.Interface {
	list, err := f.proxied.List(f.ctx, metav1.ListOptions{})
	must(f, err)
	w, err := f.proxied.Watch(f.ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	must(f, err)
	return w
}

func (f fixture) wantAdded(w watch.Interface, name string) {
	f.Helper()
	event := <-w.ResultChan()
	if got, ok := event.Object.(*corev1.ConfigMap); !ok || event.Type != watch.Added || got.Name != name {
		f.Errorf("got %v, want %s added", event, name)
	}
}

// wantEnd checks that the rest of w is Error events with these reasons.
func (f fixture) wantEnd(w watch.Interface, reasons ...metav1.StatusReason) {
	f.Helper()
	var got []metav1.StatusReason
	for event := range w.ResultChan() {
		got = append(got, apierrors.ReasonForError(apierrors.FromObject(event.Object)))
	}
	must(f, f.ctx.Err())
	if !slices.Equal(got, reasons) {
		f.Errorf("the watch ended with %q, want %q", got, reasons)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
