package e2e

import (
	"context"
	"testing"

	"k8s.io/client-go/rest"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// newManager returns a manager that listens on no port and caches the namespaces, or all if none is given.
func newManager(t *testing.T, config *rest.Config, namespaces ...string) manager.Manager {
	t.Helper()
	options := manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}}
	for _, namespace := range namespaces {
		options.Cache.DefaultNamespaces = map[string]ctrlcache.Config{namespace: {}}
	}
	m, err := manager.New(config, options)
	must(t, err)
	return m
}

func startManager(t *testing.T, config *rest.Config, namespaces ...string) manager.Manager {
	t.Helper()
	m := newManager(t, config, namespaces...)
	startErr(t, m.Start)
	wantEqual(t, "the cache has started", m.GetCache().WaitForCacheSync(patient(t)), true)
	return m
}

func TestHandlerRunsInAManagerWithPredicates(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	f.create("a")
	m := newManager(t, proxy.Config(), f.namespace)
	client := waiters.StatefulSetClient(m.GetCache(), f.namespace)

	var all, specChanges journal
	filtered := recordingHandler[set](&specChanges)
	filtered.Filters = []waiter.Filter[set]{waiters.PredicateFilter[set](predicate.GenerationChangedPredicate{})}
	must(t, m.Add(waiter.AsRunnable(waiters.HandleStatefulSetEvents, client, everything, defaults, recordingHandler[set](&all))))
	must(t, m.Add(waiter.AsRunnable(waiters.HandleStatefulSetEvents, client, everything, defaults, filtered)))
	running := startErr(t, m.Start)
	all.await(t, "ADDED a@1")
	specChanges.await(t, "ADDED a@1")

	f.update("a", step(2))
	f.update("a", step(3), newGeneration)
	f.delete("a")
	all.await(t, "DELETED a@3")
	specChanges.await(t, "DELETED a@3")
	wantLines(t, all.all(), "ADDED a@1", "MODIFIED a@1>2", "MODIFIED a@2>3", "DELETED a@3")
	wantLines(t, specChanges.all(), "ADDED a@1", "MODIFIED a@2>3", "DELETED a@3")
	wantEqual(t, "watches, which the handlers share", proxy.OpenWatches(), 1)
	wantEqual(t, "gets", len(proxy.Requests(faultproxy.Get)), 0)

	running.cancel(nil)
	running.succeeds()
	must(t, proxy.WaitForWatches(patient(t), 0))
}

func TestFailedHandlerStopsItsManager(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	s.create("a")
	m := newManager(t, newPlane.Config(), s.namespace)
	must(t, m.Add(waiter.AsRunnable(waiters.HandleStatefulSetEvents, waiters.StatefulSetClient(m.GetCache(), s.namespace), everything, defaults,
		waiter.Handler[set]{OnCreate: func(context.Context, set) error { panic("out of cheese") }})))
	_, err := startErr(t, m.Start).ends()
	wantText(t, err, "out of cheese")
}

// A manager's client reads from the cache, but offers neither a watch nor an informer.
func TestManagersClientIsPolled(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	f := typedFixture(s, waiters.StatefulSetClient(startManager(t, newPlane.Config(), s.namespace).GetClient(), s.namespace))
	one, all := f.state("a", defaults, at[set](1)), f.list(inTeam, defaults, waiter.Exactly(1))
	one.reports(notSeen, "polling")
	f.create("a", joinTeam)
	one.succeeds()
	wantLines(t, versions(all.succeeds()), "a@1")

	_, err := waiters.ObserveStatefulSet(patient(t), f.client, everything, defaults)
	wantText(t, err, "client.NewWithWatch")
}

func TestMinGenerationReadsYourWritesThroughACache(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	f.create("a")
	f.setStatus("a", ready)
	f.client = waiters.StatefulSetClient(startManager(t, proxy.Config(), f.namespace).GetCache(), f.namespace)
	f.ready("a", defaults).succeeds()

	deliver := proxy.HoldEvents()
	written := f.update("a", newGeneration)
	w := f.ready("a", waiter.Options{MinGeneration: written.Generation})
	w.reports("generation 1")
	deliver()
	w.reports("generation 2", "observed 1")
	f.setStatus("a", ready)
	wantEqual(t, "generation", w.succeeds().Generation, 2)
}
