package e2e

import (
	"context"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrlfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/reference"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// sampling is how far apart two polls may be before the time between them is a gap, with room for the reads themselves.
const sampling = 3 * time.Second

// modelClient is one sort of client under the model.
type modelClient struct {
	*store
	// proxy is nil for a fake.
	proxy     *faultproxy.Proxy
	allowance reference.Allowance
	// addHelpers and await are nil where the client cannot have them.
	addHelpers func(*modelCalls)
	await      *waiters.Await
	// record, if set, stores an Event.
	record func(context.Context, *corev1.Event) error
	// settle, if set, returns once a cache has the object.
	settle func(name string)
}

func (c *modelClient) withHelpers(client waiter.Client[setList]) *modelClient {
	c.addHelpers = func(m *modelCalls) { addHelpers(m, generated, client, c.allowance.Sampling == 0) }
	return c
}

// eventsScheme is appsScheme with both Event APIs.
func eventsScheme(t *testing.T) *runtime.Scheme {
	scheme := runtime.NewScheme()
	must(t, appsv1.AddToScheme(scheme))
	must(t, eventsv1.AddToScheme(scheme))
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Event{}, &corev1.EventList{})
	return scheme
}

func throughProxy(t *testing.T) (*modelClient, *rest.Config) {
	f, proxy := proxied(t, newPlane)
	return &modelClient{store: f.store, proxy: proxy, record: func(ctx context.Context, event *corev1.Event) error {
		return errOf(newPlane.admin.CoreV1().Events(f.namespace).Create(ctx, event, metav1.CreateOptions{}))
	}}, proxy.Config()
}

// cachedWithWatch returns NewWithWatch with a manager's cache.
func cachedWithWatch(t *testing.T, config *rest.Config, namespace string) ctrlclient.WithWatch {
	cache := startManager(t, config, namespace).GetCache()
	must(t, cache.List(patient(t), &appsv1.StatefulSetList{}))
	client, err := ctrlclient.NewWithWatch(config, ctrlclient.Options{Cache: &ctrlclient.CacheOptions{Reader: cache}})
	must(t, err)
	return client
}

var modelClients = map[string]func(*testing.T) *modelClient{
	"clientset": func(t *testing.T) *modelClient {
		c, config := throughProxy(t)
		return c.withHelpers(typedClient(t, config, c.namespace))
	},
	"dynamic": func(t *testing.T) *modelClient {
		c, config := throughProxy(t)
		client := dynamicClient(t, config, c.namespace)
		c.addHelpers = func(m *modelCalls) { addHelpers(m, generic, client, true) }
		return c
	},
	"client.New": func(t *testing.T) *modelClient {
		c, config := throughProxy(t)
		client, err := ctrlclient.New(config, ctrlclient.Options{})
		must(t, err)
		c.allowance.Sampling, c.await = sampling, newAwait(client)
		return c.withHelpers(waiters.StatefulSetClient(client, c.namespace))
	},
	"NewWithWatch": func(t *testing.T) *modelClient {
		c, config := throughProxy(t)
		c.await = watchingAwait(t, config)
		return c.withHelpers(watchingClient(t, config, c.namespace))
	},
	"NewWithWatch with a cache": func(t *testing.T) *modelClient {
		c, config := throughProxy(t)
		client := cachedWithWatch(t, config, c.namespace)
		c.await = newAwait(client)
		return c.withHelpers(waiters.StatefulSetClient(client, c.namespace))
	},
	"a manager's client": func(t *testing.T) *modelClient {
		c, config := throughProxy(t)
		client := startManager(t, config, c.namespace).GetClient()
		must(t, client.List(patient(t), &appsv1.StatefulSetList{}))
		c.allowance.Sampling, c.await = sampling, newAwait(client)
		return c
	},
	"a manager's cache": func(t *testing.T) *modelClient {
		c, config := throughProxy(t)
		cache := startManager(t, config, c.namespace).GetCache()
		must(t, cache.List(patient(t), &appsv1.StatefulSetList{}))
		c.allowance.CacheLag = true
		c.settle = func(name string) { awaitCache(c.store, cache, name) }
		return c.withHelpers(waiters.StatefulSetClient(cache, c.namespace))
	},
	"the clientset's fake": func(t *testing.T) *modelClient {
		s, client := typedFake(t)
		return (&modelClient{store: s}).withHelpers(client)
	},
	"the dynamic fake": func(t *testing.T) *modelClient {
		s, client := dynamicFake(t)
		return &modelClient{store: s, addHelpers: func(m *modelCalls) { addHelpers(m, generic, client, true) }}
	},
	"controller-runtime's fake": func(t *testing.T) *modelClient {
		client := ctrlfake.NewClientBuilder().WithScheme(eventsScheme(t)).Build()
		c := &modelClient{
			store: &store{t: t, namespace: fakeNamespace, writer: controllerRuntimeWriter{client}}, await: newAwait(client),
			record: func(ctx context.Context, event *corev1.Event) error { return client.Create(ctx, event) },
		}
		return c.withHelpers(waiters.StatefulSetClient(client, fakeNamespace))
	},
}
