package e2e

import (
	"context"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// TestConformance runs the same contracts over every client.
func TestConformance(t *testing.T) {
	t.Parallel()
	conform(t, "clientset", generated, onServer(newPlane, typedClient), traits{})
	conform(t, "clientset-old-etcd", generated, onServer(oldPlane, typedClient), traits{})
	conform(t, "dynamic", generic, onServer(oldPlane, dynamicClient), traits{})
	conform(t, "with-watch", generated, onServer(newPlane, watchingClient), traits{})
	conform(t, "plain-client", generated, onServer(oldPlane, plainClient), traits{polls: true})
	conform(t, "manager-cache", generated, throughCache(newPlane, startManager(t, newPlane.Config()).GetCache()), traits{})
	conform(t, "clientset-fake", generated, typedFake, traits{ignoresFinalizers: true})
	conform(t, "dynamic-fake", generic, dynamicFake, traits{ignoresFinalizers: true, takesAnyField: true})
	conform(t, "controller-runtime-fake", generated, controllerRuntimeFake, traits{})
}

// traits are the ways in which a client falls short of a server with a watch.
type traits struct {
	polls             bool
	ignoresFinalizers bool
	// takesAnyField is for a client with neither a server nor a Go type to check a field selector against.
	takesAnyField bool
}

// helpers are the entry points for one Go type.
type helpers[T waiter.Object, L runtime.Object] struct {
	isReady        waiter.Condition[T]
	waitForState   func(context.Context, waiter.Client[L], string, waiter.Options, waiter.Condition[T], ...waiter.Condition[T]) (T, error)
	waitForReady   func(context.Context, waiter.Client[L], string, waiter.Options) (T, error)
	waitForDeleted func(context.Context, waiter.Client[L], string, waiter.Options) error
	waitForList    func(context.Context, waiter.Client[L], waiter.Selector, waiter.Options, waiter.Count, ...waiter.Condition[T]) ([]T, error)
	ensureState    func(context.Context, waiter.Client[L], string, waiter.Options, time.Duration, waiter.Condition[T], ...waiter.Condition[T]) error
	observeObjects func(context.Context, waiter.Client[L], waiter.Selector, waiter.Options) (*waiter.Observer[T], error)
	handleEvents   func(context.Context, waiter.Client[L], waiter.Selector, waiter.Options, waiter.Handler[T]) (*waiter.Subscription[T], error)
	collect        func(*waiter.Collector, waiter.Client[L], waiter.Selector, waiter.Options, ...waiter.Condition[T]) error
}

var generated = helpers[set, setList]{
	isReady:        waiters.StatefulSetIsReady,
	waitForState:   waiters.WaitForStatefulSetState,
	waitForReady:   waiters.WaitForStatefulSetReady,
	waitForDeleted: waiters.WaitForStatefulSetDeleted,
	waitForList:    waiters.WaitForStatefulSetList,
	ensureState:    waiters.EnsureStatefulSetState,
	observeObjects: waiters.ObserveStatefulSet,
	handleEvents:   waiters.HandleStatefulSetEvents,
	collect:        waiters.CollectStatefulSet,
}

var generic = helpers[object, objectList]{
	isReady:        waiter.ObjectIsReady[object],
	waitForState:   waiter.WaitForObjectState[object, objectList],
	waitForReady:   waiter.WaitForObjectReady[object, objectList],
	waitForDeleted: waiter.WaitForObjectDeleted[objectList],
	waitForList:    waiter.WaitForObjectList[object, objectList],
	ensureState:    waiter.EnsureObjectState[object, objectList],
	observeObjects: waiter.ObserveObject[object, objectList],
	handleEvents:   waiter.HandleObjectEvents[object, objectList],
	collect:        waiter.CollectObject[object, objectList],
}

// fixture is one test's store, with a client and the helpers that read it.
type fixture[T waiter.Object, L runtime.Object] struct {
	*store
	helpers[T, L]
	traits
	client waiter.Client[L]
}

// contracts are tests by name.
type contracts[T waiter.Object, L runtime.Object] map[string]func(*testing.T, *fixture[T, L])

func (c contracts[T, L]) run(t *testing.T, h helpers[T, L], connect connect[L], traits traits) {
	for name, contract := range c {
		parallel(t, name, func(t *testing.T) {
			s, client := connect(t)
			contract(t, &fixture[T, L]{store: s, helpers: h, traits: traits, client: client})
		})
	}
}

func conform[T waiter.Object, L runtime.Object](t *testing.T, name string, h helpers[T, L], connect connect[L], traits traits) {
	families := map[string]contracts[T, L]{
		"State":     stateContracts[T, L](),
		"Deleted":   deletedContracts[T, L](),
		"List":      listContracts[T, L](),
		"Ensure":    ensureContracts[T, L](),
		"Collector": collectorContracts[T, L](),
	}
	if traits.polls {
		families["Polling"] = pollingContracts[T, L]()
	} else {
		families["Watching"] = watchingContracts[T, L]()
		families["Observer"] = observerContracts[T, L]()
		families["Handler"] = handlerContracts[T, L]()
	}
	parallel(t, name, func(t *testing.T) {
		for family, contracts := range families {
			parallel(t, family, func(t *testing.T) { contracts.run(t, h, connect, traits) })
		}
	})
}

// The methods below start a helper.

func (f *fixture[T, L]) state(name string, options waiter.Options, condition waiter.Condition[T], more ...waiter.Condition[T]) *call[T] {
	return start(f.t, func(ctx context.Context) (T, error) {
		return f.waitForState(ctx, f.client, name, options, condition, more...)
	})
}

func (f *fixture[T, L]) ready(name string, options waiter.Options) *call[T] {
	return start(f.t, func(ctx context.Context) (T, error) { return f.waitForReady(ctx, f.client, name, options) })
}

func (f *fixture[T, L]) deleted(name string, options waiter.Options) *call[struct{}] {
	return startErr(f.t, func(ctx context.Context) error { return f.waitForDeleted(ctx, f.client, name, options) })
}

func (f *fixture[T, L]) list(selector waiter.Selector, options waiter.Options, count waiter.Count, conditions ...waiter.Condition[T]) *call[[]T] {
	return start(f.t, func(ctx context.Context) ([]T, error) {
		return f.waitForList(ctx, f.client, selector, options, count, conditions...)
	})
}

func (f *fixture[T, L]) ensure(name string, options waiter.Options, period time.Duration, condition waiter.Condition[T]) *call[struct{}] {
	return startErr(f.t, func(ctx context.Context) error { return f.ensureState(ctx, f.client, name, options, period, condition) })
}

func (f *fixture[T, L]) observe(selector waiter.Selector, options waiter.Options) *waiter.Observer[T] {
	f.t.Helper()
	return start(f.t, func(ctx context.Context) (*waiter.Observer[T], error) {
		return f.observeObjects(ctx, f.client, selector, options)
	}).succeeds()
}

func (f *fixture[T, L]) handle(selector waiter.Selector, handler waiter.Handler[T]) *waiter.Subscription[T] {
	f.t.Helper()
	return start(f.t, func(ctx context.Context) (*waiter.Subscription[T], error) {
		return f.handleEvents(ctx, f.client, selector, defaults, handler)
	}).succeeds()
}
