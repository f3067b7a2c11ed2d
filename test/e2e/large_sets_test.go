package e2e

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

func configMapNamed(namespace string, i int) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("map-", i)}}
}

func TestLargeSets(t *testing.T) {
	const size = 510
	c := onEnvtest(t)
	configMaps := newPlane.admin.CoreV1().ConfigMaps(c.namespace)
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range size {
		writers.Go(func() error {
			return errOf(configMaps.Create(t.Context(), configMapNamed(c.namespace, i), metav1.CreateOptions{}))
		})
	}
	must(t, writers.Wait())
	first := func(n int) (objects []ctrlclient.Object) {
		for i := range n {
			objects = append(objects, configMapNamed(c.namespace, i))
		}
		return objects
	}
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
		wantEqual(t, "requests", len(requestsFor(proxy)) <= 3, true)
		wantEqual(t, "the last variable was read into", objects[199].GetUID() != "", true)
		wantError(t, await.With(briefly).Ready(t.Context(), append(objects, configMapNamed(c.namespace, size))...), context.DeadlineExceeded, "map-510: not found")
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
	t.Run("a late Wait sees earlier writes, and does not list again", func(t *testing.T) {
		_, proxy := proxied(t, newPlane)
		collector := newCollector(t, nil)
		client := kubernetes.NewForConfigOrDie(proxy.Config()).CoreV1().ConfigMaps(c.namespace)
		must(t, waiters.CollectConfigMap(collector, client, everything, defaults, func(m *corev1.ConfigMap) (bool, error) { return m.Data == nil, nil }))
		must(t, proxy.WaitForWatches(patient(t), 1))
		proxy.StallWatches()
		write := func(data map[string]string) {
			changed := configMapNamed(c.namespace, size-1)
			changed.Data = data
			must(t, errOf(configMaps.Update(t.Context(), changed, metav1.UpdateOptions{})))
		}
		write(map[string]string{"broken": "yes"})
		wait := startErr(t, collector.Wait)
		wait.reports("map-509")
		write(nil)
		wait.succeeds()
		newPlane.namespace(t) // The server's version is now past that of the last ConfigMap.
		must(t, collector.Wait(patient(t)))
		for _, list := range proxy.Requests(faultproxy.List)[1:] {
			wantEqual(t, "the limit of a later List", list.Query.Get("limit"), "1")
		}

		// Where no second watch can be had, it lists after all.
		proxy.Inject(faultproxy.Rule{Verbs: watches, Fault: faultproxy.Status(http.StatusTooManyRequests)})
		newPlane.namespace(t)
		must(t, collector.Wait(patient(t)))
	})
}
