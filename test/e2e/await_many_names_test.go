package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/flowcontrol"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/surface/frozen2"
)

func firstConfigMaps(namespace string, n int) (objects []ctrlclient.Object) {
	for i := range n {
		objects = append(objects, configMapNamed(namespace, i))
	}
	return objects
}

func TestReadyOnManyNames(t *testing.T) {
	const size = 200
	c := onEnvtest(t)
	createConfigMaps(t, c.namespace, size)
	first := func(n int) []ctrlclient.Object { return firstConfigMaps(c.namespace, n) }
	requestsFor := func(proxy *faultproxy.Proxy) (paths []string) {
		for _, r := range proxy.Requests() {
			if r.Resource == "configmaps" {
				paths = append(paths, r.Path+"?"+r.Query.Encode())
			}
		}
		return paths
	}

	t.Run("many names are read together", func(t *testing.T) {
		_, proxy := proxied(t, newPlane)
		await, objects := watchingAwait(t, proxy.Config()), first(200)
		must(t, await.Ready(patient(t), objects...))
		// Three are enough on a quiet server. After another test's write, it lists again.
		if requests := requestsFor(proxy); len(requests) > 10 {
			t.Errorf("it made too many requests: %q", requests)
		}
		wantEqual(t, "the last variable was read into", objects[199].GetUID() != "", true)
		wantError(t, await.With(briefly).Ready(t.Context(), append(objects, configMapNamed(c.namespace, size))...), context.DeadlineExceeded, "map-200: not found")
		must(t, newAwait(startManager(t, newPlane.Config(), c.namespace).GetClient()).Ready(patient(t), first(200)...))
	})
	t.Run("a few are read by name", func(t *testing.T) {
		_, proxy := proxied(t, newPlane)
		must(t, watchingAwait(t, proxy.Config()).Ready(patient(t), first(8)...))
		for _, path := range requestsFor(proxy) {
			if !containsAll(path, []string{"map-"}) && !containsAll(path, []string{"limit=1"}) {
				t.Errorf("it read %s", path)
			}
		}
	})
	t.Run("output that cannot ask for one page reads by name", func(t *testing.T) {
		_, proxy := proxied(t, newPlane)
		client, err := ctrlclient.NewWithWatch(proxy.Config(), ctrlclient.Options{})
		must(t, err)
		must(t, frozen2.NewAwait(client, defaults).Ready(patient(t), first(8)...))
		for _, path := range requestsFor(proxy) {
			if !containsAll(path, []string{"map-"}) {
				t.Errorf("it read %s", path)
			}
		}
	})
	t.Run("rights on the names are enough", func(t *testing.T) {
		objects := first(60)
		var names string
		for _, obj := range objects {
			names += obj.GetName() + ", "
		}
		c.create("rbac.authorization.k8s.io/v1", "Role", "reader", `rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [`+names+`], verbs: [get, list, watch]}]`)
		c.create("rbac.authorization.k8s.io/v1", "RoleBinding", "reader", "roleRef: {kind: Role, name: reader}, subjects: [{kind: User, name: "+c.namespace+"}]")
		config := newPlane.Config()
		config.Impersonate.UserName = c.namespace
		must(t, watchingAwait(t, config).With(waiter.Options{RetryForbidden: true}).Ready(patient(t), objects...))
	})
}

func TestReadyOnManyNamesWhenListsAreHeldUp(t *testing.T) {
	t.Parallel()
	var objects []ctrlclient.Object
	for range 20 {
		namespace := newPlane.namespace(t)
		createConfigMaps(t, namespace, 6)
		objects = append(objects, firstConfigMaps(namespace, 6)...)
	}
	options := waiter.Options{Timeout: 9 * time.Second}
	throttled := faultproxy.RetryAfter(http.StatusTooManyRequests, 1)

	parallel(t, "by the server", func(t *testing.T) {
		_, proxy := proxied(t, newPlane)
		proxy.Inject(faultproxy.Rule{Verbs: lists, Fault: throttled})
		must(t, watchingAwait(t, proxy.Config()).With(options).Ready(t.Context(), objects...))
	})
	parallel(t, "by the rate limiter", func(t *testing.T) {
		config := newPlane.Config()
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(2, 1)
		must(t, watchingAwait(t, config).With(options).Ready(t.Context(), objects...))
	})
	parallel(t, "with every other read", func(t *testing.T) {
		_, proxy := proxied(t, newPlane)
		proxy.Inject(faultproxy.Rule{Fault: throttled})
		err := watchingAwait(t, proxy.Config()).Within(2*time.Second).Ready(t.Context(), objects...)
		wantError(t, err, context.DeadlineExceeded, "map-0")
		if failure := new(waiter.Error); !errors.As(err, &failure) || failure.Elapsed < 1900*time.Millisecond {
			t.Errorf("the failure does not count the whole call: %v", err)
		}
	})
}

func TestReadyOnManyNamesWhenAnObjectDoesNotFitTheType(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(ctrlclient.Options) (ctrlclient.Client, error){
		"watching": func(o ctrlclient.Options) (ctrlclient.Client, error) {
			return ctrlclient.NewWithWatch(newPlane.Config(), o)
		},
		"polling": func(o ctrlclient.Options) (ctrlclient.Client, error) { return ctrlclient.New(newPlane.Config(), o) },
	} {
		parallel(t, name, func(t *testing.T) {
			c := newCustom(t, newPlane)
			c.install()
			scheme := runtime.NewScheme()
			scheme.AddKnownTypes(c.version, &appsv1.StatefulSet{}, &appsv1.StatefulSetList{})
			metav1.AddToGroupVersion(scheme, c.version)
			client, err := connect(ctrlclient.Options{Scheme: scheme})
			must(t, err)
			makeReady := func(name string) {
				c.update(name, ready, func(s set) { s.Status.ObservedGeneration = s.Generation + 1 })
			}
			createReady := func(name string) {
				c.create(name)
				makeReady(name)
			}
			for i := 1; i < 6; i++ {
				createReady(fmt.Sprint("set-", i))
			}
			allReady := func(ctx context.Context) error {
				var objects []ctrlclient.Object
				for i := range 6 {
					objects = append(objects, &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: fmt.Sprint("set-", i)}})
				}
				return newAwait(client).Ready(ctx, objects...)
			}

			wait := startErr(t, allReady)
			wait.reports("set-0: not found")
			misfit := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicas": "three"}}}
			misfit.SetGroupVersionKind(c.version.WithKind("StatefulSet"))
			misfit.SetName("misfit")
			must(t, errOf(c.objects.Create(t.Context(), misfit, metav1.CreateOptions{})))
			createReady("set-0")
			wait.succeeds()
			must(t, allReady(patient(t)))

			// One of its own may yet be mended, whether it is met in a list or in an event.
			setReplicas := func(replicas string) {
				patch := []byte(`{"spec": {"replicas": ` + replicas + `}}`)
				must(t, errOf(c.objects.Patch(t.Context(), "set-1", types.MergePatchType, patch, metav1.PatchOptions{})))
			}
			c.update("set-0", unready)
			early := startErr(t, allReady)
			early.reports("set-0")
			setReplicas(`"three"`)
			makeReady("set-0")
			late := startErr(t, allReady)
			for _, wait := range []*call[struct{}]{early, late} {
				wait.reports("set-1 does not fit its Go type")
			}
			setReplicas("1")
			makeReady("set-1")
			early.succeeds()
			late.succeeds()
		})
	}
}

func TestReadyOnManyNamesWaitsForTheCacheAfterAnAnswerWasCutShort(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	client := startManager(t, proxy.Config(), f.namespace).GetClient()
	must(t, client.List(patient(t), &corev1.ConfigMapList{}))
	must(t, proxy.WaitForWatches(patient(t), 1))
	release := proxy.HoldEvents()
	createConfigMaps(t, f.namespace, 6)

	// The first list only asks how many objects there are.
	proxy.Inject(faultproxy.Rule{Verbs: lists, Times: 1, Fault: func(context.Context, http.ResponseWriter, faultproxy.Request) bool { return true }})
	proxy.Inject(faultproxy.Rule{Verbs: lists, Times: 1, Fault: func(_ context.Context, w http.ResponseWriter, _ faultproxy.Request) bool {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = io.WriteString(w, `{"kind": "ConfigMapList", "items": [`) // fails only if the client left
		return false
	}})
	before := len(proxy.Requests(faultproxy.List))
	var cached corev1.ConfigMapList
	wait := startErr(t, func(ctx context.Context) error {
		return errors.Join(newAwait(client).Ready(ctx, firstConfigMaps(f.namespace, 6)...), client.List(ctx, &cached))
	})
	// Each look at the cache lists once more, so this many lists show that the call is waiting for it.
	must(t, proxy.WaitForRequests(patient(t), before+10, faultproxy.List))
	release()
	wait.succeeds()
	wantEqual(t, "objects in the cache", len(cached.Items), 6)
}
