package e2e

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrlfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// awaitBehind returns an Await on a client like a manager's, whose cache never gets past these objects.
func awaitBehind(t *testing.T, cached ...ctrlclient.Object) *waiters.Await {
	cache := ctrlfake.NewClientBuilder().WithScheme(appsScheme).WithObjects(cached...).Build()
	client, err := ctrlclient.New(newPlane.Config(), ctrlclient.Options{Cache: &ctrlclient.CacheOptions{Reader: cache}})
	must(t, err)
	return newAwait(client)
}

func TestAwaitPassesOverACopyFromBeforeAWriteOfTheSameGeneration(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	s.create("a")
	s.setStatus("a", ready)
	await := awaitBehind(t, s.get("a")).With(briefly)
	s.setStatus("a", func(obj set) { obj.Status.ReadyReplicas, obj.Status.AvailableReplicas = 0, 0 })
	written := s.get("a")

	for name, call := range map[string]func(context.Context, set) error{
		"Until": func(ctx context.Context, obj set) error {
			return await.StatefulSet(obj).Until(ctx, waiters.StatefulSetIsReady)
		},
		"Stays": func(ctx context.Context, obj set) error {
			return await.StatefulSet(obj).Stays(ctx, moment, waiters.StatefulSetIsReady)
		},
		"Passes": func(ctx context.Context, obj set) error {
			return await.StatefulSet(obj).Passes(ctx, func(waiter.TestingT) {})
		},
		"Ready": func(ctx context.Context, obj set) error { return await.Ready(ctx, obj) },
		"Gone":  func(ctx context.Context, obj set) error { return await.Gone(ctx, obj) },
	} {
		parallel(t, name, func(t *testing.T) {
			obj := written.DeepCopy()
			want := context.DeadlineExceeded
			if name == "Stays" {
				want = waiter.ErrFailed
			}
			wantError(t, call(t.Context(), obj), want)
			wantEqual(t, "the variable's resourceVersion", obj.ResourceVersion, written.ResourceVersion)
		})
	}
}

func TestAwaitDoesNotTakeACachesWordForAbsence(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	await := awaitBehind(t)
	obj := s.create("a", hold)

	wantError(t, await.With(briefly).Gone(t.Context(), obj), context.DeadlineExceeded)
	must(t, await.StatefulSet(obj).Update(patient(t), step(2)))
	must(t, await.StatefulSet(obj).Stays(patient(t), moment, at[set](2)))
	deleting := startErr(t, func(ctx context.Context) error { return await.Delete(ctx, obj) })
	deleting.reports("held by finalizers " + finalizer)
	s.update("a", release)
	deleting.succeeds()
}

func TestAwaitDoesNotTakeACachedPredecessorForTheObject(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	await := awaitBehind(t, s.create("a"))
	s.delete("a")
	obj := s.create("a", step(2))

	wantError(t, await.StatefulSet(obj).With(briefly).Until(t.Context(), at[set](1)), context.DeadlineExceeded, "saw a@2")
	wantError(t, await.With(briefly).Gone(t.Context(), obj), context.DeadlineExceeded)
	must(t, await.StatefulSet(&appsv1.StatefulSet{}).At(ctrlclient.ObjectKeyFromObject(obj)).Delete(patient(t)))
	must(t, newAwait(newClient(t, newPlane)).Gone(patient(t), obj))
}

func TestAwaitMakesDoWithACacheThatItMayNotReadPast(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	obj := s.create("a")
	config := newPlane.Config()
	config.Impersonate.UserName = "without-rights"
	cache := ctrlfake.NewClientBuilder().WithScheme(appsScheme).Build()
	client, err := ctrlclient.New(config, ctrlclient.Options{Cache: &ctrlclient.CacheOptions{Reader: cache}})
	must(t, err)
	if err := newAwait(client).StatefulSet(obj).Update(patient(t), step(2)); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the cache's answer", err)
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
	_, _ = startErr(t, func(ctx context.Context) error { return await.StatefulSet(obj).Until(ctx, waiters.StatefulSetIsReady) }).waitsOn("generation 2, observed 1")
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

func TestAListOnAManagersClientKeepsTheCachesWays(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	s.create("other")
	// This cache holds only some of the objects, and a server cannot select by this field.
	await := awaitBehind(t, s.create("a", func(obj set) { obj.Spec.ServiceName = "svc" }))
	list := &appsv1.StatefulSetList{}
	here := ctrlclient.InNamespace(s.namespace)
	must(t, await.StatefulSetList(list, here).Until(patient(t), waiter.AtLeast(1)))
	must(t, await.StatefulSetList(list, here, ctrlclient.MatchingFields{"spec.serviceName": "svc"}).Until(patient(t), waiter.Exactly(1)))
	wantError(t, await.StatefulSetList(list, here).With(briefly).Until(t.Context(), waiter.Exactly(2)), context.DeadlineExceeded, "it lacks "+s.namespace+"/other")
}
