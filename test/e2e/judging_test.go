package e2e

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrlfake "sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

var (
	isUp   = waiters.StatefulSetHasCondition("Available", "True")
	isDown = waiters.StatefulSetHasCondition("Available", "False")
)

func TestAnOutageDuringAnUpgradeBreaksEveryNegative(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		s.create("a", withUID)
		s.setStatus("a", available(true, 1))
		list := s.await.StatefulSetList(&appsv1.StatefulSetList{}, ctrlclient.InNamespace(s.namespace))
		stays := startErr(t, func(ctx context.Context) error { return s.await.StatefulSetAt(s.key("a")).Stays(ctx, forever, isUp) })
		none := startErr(t, func(ctx context.Context) error { return list.Stays(ctx, forever, waiter.None(), isDown) })
		stays.reports("Available=True")
		none.reports("1 selected")
		s.update("a", newGeneration)
		stays.reports("generation 2, observed 1")
		s.setStatus("a", available(false, 1))
		stays.failsWith(waiter.ErrFailed, "Available is False")
		none.failsWith(waiter.ErrFailed)
	})
}

func TestAStaleStatusFromBeforeTheCallDecidesNothing(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		s.create("a", withUID)
		s.setStatus("a", available(true, 1))
		s.update("a", newGeneration)
		stays := startErr(t, func(ctx context.Context) error { return s.await.StatefulSetAt(s.key("a")).Stays(ctx, moment, isDown) })
		stays.reports("the status is stale")
		s.setStatus("a", available(false, 2))
		stays.succeeds()
	})
}

func TestNeverAndNoneAgreeOnAStaleStatus(t *testing.T) {
	t.Parallel()
	plain := func(obj set) (bool, error) { return waiter.Check(obj, isDown) }
	for name, condition := range map[string]waiter.Condition[set]{"generated": isDown, "Check": plain} {
		parallel(t, name, func(t *testing.T) {
			s, client := onServer(newPlane, typedClient)(t)
			s.create("a")
			s.setStatus("a", available(false, 1))
			s.update("a", newGeneration)
			old, err := waiters.ObserveStatefulSet(t.Context(), client, everything, defaults)
			must(t, err)
			wantError(t, old.Never(patient(t), condition), waiter.ErrGap)
			wantError(t, waiter.EnsureObjectList(t.Context(), client, everything, briefly, moment, waiter.None(), condition), waiter.ErrGap)

			s.setStatus("a", available(true, 1))
			s.setStatus("a", available(false, 1))
			wantError(t, old.Never(patient(t), condition), waiter.ErrFailed)
		})
	}
}

func TestAWatchThatIsForbiddenInAPeriodLeavesAGap(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	f.create("a")
	stays := startErr(t, func(ctx context.Context) error {
		return f.ensureState(ctx, f.client, "a", defaults, forever, at[set](1))
	})
	none := startErr(t, func(ctx context.Context) error {
		return waiter.EnsureObjectList(ctx, f.client, everything, defaults, forever, waiter.None(), at[set](2))
	})
	must(t, proxy.WaitForWatches(patient(t), 2))
	release := proxy.HoldEvents()
	defer release()
	f.update("a", step(2))
	f.update("a", step(1))
	proxy.Inject(faultproxy.Rule{Verbs: watches, Fault: faultproxy.Status(http.StatusForbidden)})
	proxy.CloseWatches()
	stays.failsWith(waiter.ErrGap)
	none.failsWith(waiter.ErrGap)
}

func TestAFakeWhoseWatchComesLateLeavesAGap(t *testing.T) {
	t.Parallel()
	var refused atomic.Int64
	var isServed atomic.Bool
	client := ctrlfake.NewClientBuilder().WithScheme(appsScheme).WithInterceptorFuncs(interceptor.Funcs{
		Watch: func(ctx context.Context, c ctrlclient.WithWatch, list ctrlclient.ObjectList, options ...ctrlclient.ListOption) (watch.Interface, error) {
			if !isServed.Load() {
				refused.Add(1)
				return nil, errors.New("connection refused")
			}
			return c.Watch(ctx, list, options...)
		},
	}).Build()
	s := &store{t: t, namespace: fakeNamespace, writer: controllerRuntimeWriter{client}}
	none := startErr(t, func(ctx context.Context) error {
		return newAwait(client).StatefulSetList(&appsv1.StatefulSetList{}).Stays(ctx, forever, waiter.None())
	})
	eventually(t, func() error { return wantAtLeast(refused.Load(), 1) })
	s.create("a")
	s.delete("a")
	isServed.Store(true)
	if _, err := none.ends(); !errors.Is(err, waiter.ErrGap) && !errors.Is(err, waiter.ErrFailed) {
		t.Errorf("got %v", err)
	}
}

func metadataOf(s *store, name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"}, ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
}

func TestAwaitOnMetadata(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		s.create("a", withUID)
		obj := metadataOf(s.store, "a")
		wantText(t, s.await.Ready(patient(t), obj), "only the metadata")
		second := startErr(t, func(ctx context.Context) error { return s.await.Object(obj).Until(ctx, at[ctrlclient.Object](2)) })
		second.reports("saw a@1")
		s.update("a", step(2))
		second.succeeds()
		wantEqual(t, "the kind", obj.Kind, "StatefulSet")
		s.delete("a")
		must(t, s.await.Gone(patient(t), obj))
	})
}

func TestAWriteThatTheServerIgnoresIsAnError(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		a := s.await.StatefulSet(s.create("a"))
		wantText(t, a.Update(patient(t), ready), "make that with UpdateStatus")
		wantText(t, a.UpdateStatus(patient(t), newGeneration), "make that with Update")
		both := func(obj set) { step(2)(obj); ready(obj) }
		must(t, a.Update(patient(t), both))
		must(t, a.UpdateStatus(patient(t), both))
		wantText(t, a.Update(patient(t), func(obj set) { obj.Status = appsv1.StatefulSetStatus{} }), "make that with UpdateStatus")
		wantText(t, a.Patch(patient(t), patchOf(unready)), "make that with PatchStatus")
	})
}

func TestAWaitAfterADryRunSaysSo(t *testing.T) {
	t.Parallel()
	s, client := newPlane.store(t), newClient(t, newPlane)
	obj := s.create("a")
	newGeneration(obj)
	must(t, client.Update(t.Context(), obj, ctrlclient.DryRunAll))
	_, _ = startErr(t, func(ctx context.Context) error { return newAwait(client).StatefulSet(obj).Until(ctx) }).waitsOn("the server never had")
}

func TestWritesEndOnTimeWhileDiscoveryStalls(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	obj := f.create("a")
	proxy.Inject(faultproxy.Rule{Fault: faultproxy.Stall()})
	client, err := ctrlclient.New(proxy.Config(), ctrlclient.Options{})
	must(t, err)
	a := newAwait(client).Within(moment).StatefulSetAt(ctrlclient.ObjectKeyFromObject(obj))
	for _, write := range []func(context.Context) error{
		func(ctx context.Context) error { return a.Update(ctx, step(2)) },
		func(ctx context.Context) error { return a.Patch(ctx, patchOf(step(2))) },
		func(ctx context.Context) error { return a.Delete(ctx) },
	} {
		startErr(t, write).failsWith(context.DeadlineExceeded)
	}
}

func TestFailuresNameWhatWasWaitedFor(t *testing.T) {
	t.Parallel()
	s, client := onServer(newPlane, typedClient)(t)
	await := watchingAwait(t, newPlane.Config())
	a := s.create("a")
	observer, err := waiters.ObserveStatefulSet(t.Context(), client, named("a"), defaults)
	must(t, err)
	s.setStatus("a", available(false, 1))

	wantText(t, observer.Never(patient(t), isDown), "forbidden state (Available=False)")
	wantText(t, observer.Never(patient(t), waiter.AnyOf(waiter.Not(isUp), waiter.Named("lost", isDown))), "(not Available=True or lost)")
	_, _ = start(t, func(ctx context.Context) (set, error) { return observer.AwaitInOrder(ctx, isDown, isUp) }).waitsOn("(Available=False, then Available=True)")
	_, _ = startErr(t, func(ctx context.Context) error { return await.Ready(ctx, a) }).waitsOn("/a not Ready", "status:", "history:")
	_, _ = startErr(t, func(ctx context.Context) error {
		return await.StatefulSet(a).Until(ctx, waiter.Match[set](gomega.HaveField("Name", "b")))
	}).waitsOn("/a does not satisfy the matcher HaveField")

	unchanged := s.get("a").ResourceVersion
	stays := startErr(t, func(ctx context.Context) error {
		return await.StatefulSet(a).KeepsPassing(ctx, forever, func(t waiter.TestingT) {
			gomega.NewWithT(t).Expect(a.ResourceVersion).To(gomega.Equal(unchanged), "\x1b[2J")
		})
	})
	stays.reports(wasSeen)
	s.update("a", step(2))
	stays.failsWith(waiter.ErrFailed, "annotation "+stepKey+" changed", `\x1b[2J`)

	for _, name := range strings.Fields("b c d e f g h i j k l m n o p") {
		s.create(name)
	}
	all := await.StatefulSetList(&appsv1.StatefulSetList{}, ctrlclient.InNamespace(s.namespace))
	wantText(t, all.KeepsPassing(patient(t), forever, func(t waiter.TestingT) { t.Errorf("no") }), "objects: "+s.namespace+"/a, ")
	err = all.Stays(patient(t), forever, waiter.All(), waiters.That(func(g gomega.Gomega, obj set) {
		g.Expect(obj.Name).To(gomega.Equal("z"), "every set is to be called z")
	}))
	wantText(t, err, s.namespace+"/p: as above, but with p")
	wantEqual(t, "how often the assertion is printed", strings.Count(err.Error(), "every set"), 1)
}

func TestCheckHidesNoMatchersErrorFromANegative(t *testing.T) {
	t.Parallel()
	s, client := onServer(newPlane, typedClient)(t)
	s.create("a")
	misspelt := func(obj set) (bool, error) {
		return waiter.Check(obj, waiter.Match[set](gomega.HaveField("Nickname", "a")))
	}
	wantError(t, waiter.EnsureObjectList(patient(t), client, everything, defaults, moment, waiter.None(), misspelt), waiter.ErrGap, "Nickname")
}

func TestAStaleObjectCanStayAsItWas(t *testing.T) {
	t.Parallel()
	s, client := onServer(newPlane, typedClient)(t)
	s.create("a")
	s.setStatus("a", ready)
	before := s.update("a", newGeneration)
	must(t, waiters.EnsureStatefulSetState(patient(t), client, "a", defaults, moment, waiter.Match[set](gomega.HaveField("ObjectMeta", gomega.Equal(before.ObjectMeta)))))
}

func TestACollectorOfOneNameInAllNamespacesSeesANamesakeComeAndGo(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	name, elsewhere := f.namespace, newPlane.store(t)
	f.create(name)
	f.create("other", step(0))
	collector := newCollector(t, nil)
	must(t, f.collect(collector, typedClient(t, proxy.Config(), ""), named(name), defaults, at[set](1)))
	must(t, f.collect(collector, typedClient(t, newPlane.Config(), f.namespace), named("other"), defaults, at[set](1)))
	wait := startErr(t, collector.Wait)
	// An open watch may have yet to deliver its first list.
	wait.reports("2 selected, 1 matching", "saw other@0")
	must(t, proxy.WaitForWatches(patient(t), 1))

	// The other row is ready only while the namesake is there, of which the lagging watch has yet to tell.
	deliver := proxy.HoldEvents()
	release := make(chan struct{})
	proxy.Inject(faultproxy.Rule{Verbs: lists, Fault: faultproxy.DelayUntil(release)})
	elsewhere.create(name, step(0))
	f.update("other", step(1))
	wait.reports("not caught up")
	f.update("other", step(0))
	elsewhere.delete(name)
	close(release)
	deliver()
	_, _ = wait.waitsOn("saw other@0")
}
