package e2e

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

func TestASlowBodyStaysInThePresent(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	a := s.create("a", step(1))
	s.create("b", step(0))
	// The body is held in its first run while a goes through many good versions and a bad one, and then b becomes good.
	entered, release := make(chan struct{}), make(chan struct{})
	var runs atomic.Int64
	both := startErr(t, func(ctx context.Context) error {
		return watchingAwait(t, newPlane.Config()).Within(forever).StatefulSet(a).Passes(ctx, func(t waiter.TestingT) {
			if runs.Add(1) == 1 {
				close(entered)
				<-release
			}
			g := gomega.NewWithT(t)
			g.Expect(stepOf(a)).NotTo(gomega.Equal("-1"), "a has gone bad")
			g.Expect(runs.Load() > 1 && stepOf(s.get("b")) == "1").To(gomega.BeTrue())
		})
	})
	receive(t, entered)
	for n := range 20 {
		s.update("a", step(n+2))
	}
	s.update("a", step(-1))
	time.Sleep(time.Second) // The versions must be older than PollInterval.
	s.update("b", step(1))
	close(release)
	_, _ = both.waitsOn("a has gone bad")
}

func TestASlowBodySkipsToTheNewestVersion(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	a, await := s.create("a"), watchingAwait(t, newPlane.Config()).Within(forever)
	const writes = 20
	var runs atomic.Int64
	written := make(chan struct{})
	held := func(obj set) func(waiter.TestingT) {
		return func(t waiter.TestingT) {
			runs.Add(1)
			<-written
			gomega.NewWithT(t).Expect(stepOf(obj)).To(gomega.Equal("0"))
		}
	}
	passes := startErr(t, func(ctx context.Context) error { return await.StatefulSet(a).Passes(ctx, held(a)) })
	stays := startErr(t, func(ctx context.Context) error {
		return await.StatefulSetAt(ctrlclient.ObjectKey{Namespace: s.namespace, Name: "a"}).KeepsPassing(ctx, forever, func(waiter.TestingT) { runs.Add(1); <-written })
	})
	eventually(t, func() error { return wantAtLeast(runs.Load(), 2) })
	for n := range writes {
		s.update("a", step(writes-1-n))
	}
	time.Sleep(time.Second) // The versions must be older than PollInterval.
	close(written)
	passes.succeeds()
	stays.failsWith(waiter.ErrGap, "could not keep up")
	if runs.Load() > writes/2 {
		t.Errorf("the bodies ran %d times", runs.Load())
	}
}

func wantAtLeast(got, want int64) error {
	if got < want {
		return errors.New("too few so far")
	}
	return nil
}

func TestABodyIsSampledWhileWatchesAreRefused(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	a := f.create("a")
	proxy.Inject(faultproxy.Rule{Verbs: watches, Fault: faultproxy.Status(http.StatusTooManyRequests)})
	var isBroken atomic.Bool
	stays := startErr(t, func(ctx context.Context) error {
		return watchingAwait(t, proxy.Config()).StatefulSet(a).KeepsPassing(ctx, forever, func(t waiter.TestingT) {
			gomega.NewWithT(t).Expect(isBroken.Load()).To(gomega.BeFalse())
		})
	})
	must(t, proxy.WaitForRequests(patient(t), 2, faultproxy.Watch))
	isBroken.Store(true)
	stays.failsWith(waiter.ErrFailed)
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

func TestNewWithWatchDoesNotBelieveItsCache(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	s.create("again")
	s.setStatus("again", ready)
	frozen := ctrlfake.NewClientBuilder().WithScheme(appsScheme).WithObjects(s.get("again")).Build()
	client, err := ctrlclient.NewWithWatch(newPlane.Config(), ctrlclient.Options{Cache: &ctrlclient.CacheOptions{Reader: frozen}})
	must(t, err)
	s.delete("again")
	again, fresh := s.create("again"), s.create("fresh", joinTeam)
	await, sets := newAwait(client), waiters.StatefulSetClient(client, s.namespace)

	_, _ = startErr(t, func(ctx context.Context) error {
		return waiters.WaitForStatefulSetDeleted(ctx, sets, "fresh", defaults)
	}).waitsOn(notDeleting)
	_, _ = startErr(t, func(ctx context.Context) error { return await.Ready(ctx, again) }).waitsOn("the status is empty")
	_, _ = start(t, func(ctx context.Context) ([]set, error) {
		return waiters.WaitForStatefulSetList(ctx, sets, inTeam, defaults, waiter.None())
	}).waitsOn("it matches")
	must(t, await.StatefulSet(again).Stays(patient(t), moment))
	must(t, await.StatefulSet(fresh).Stays(patient(t), moment))
}

func TestAManagersClientDoesNotPassOnAnOldCopy(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	s.create("a")
	s.setStatus("a", ready)
	old := s.get("a")
	await := awaitBehind(t, old.DeepCopy())

	obj := s.update("a", newGeneration)
	wantText(t, await.StatefulSet(obj).Update(patient(t), func(obj set) { obj.Spec.Replicas = new(int32(-1)) }), "must be greater")
	_, _ = startErr(t, func(ctx context.Context) error { return await.StatefulSet(obj).Until(ctx, waiters.StatefulSetIsReady) }).waitsOn("want at least 2")
	s.delete("a")
	_, _ = startErr(t, func(ctx context.Context) error { return await.Ready(ctx, old) }).waitsOn(notSeen)
}

func TestAManagersCacheAgreesWithAWaitThatHasPassed(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	f.create("a")
	client := startManager(t, proxy.Config(), f.namespace).GetClient()
	awaitCache(f.store, client, "a")
	must(t, proxy.WaitForWatches(patient(t), 1))
	release := proxy.HoldEvents()
	f.delete("a")
	namesake := f.create("a", step(2))
	before := len(proxy.Requests(faultproxy.Get))
	var cached appsv1.StatefulSet
	wait := startErr(t, func(ctx context.Context) error {
		return errors.Join(newAwait(client).StatefulSet(namesake).Until(ctx, at[set](2)), client.Get(ctx, ctrlclient.ObjectKeyFromObject(namesake), &cached))
	})
	must(t, proxy.WaitForRequests(patient(t), before+3, faultproxy.Get))
	release()
	wait.succeeds()
	wantEqual(t, "the cache's copy", version(&cached), "a@2")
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
		wantText(t, a.Patch(patient(t), patchOf(ready)), "make that with PatchStatus")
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
