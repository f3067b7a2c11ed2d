package e2e

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

func configMapNamed(namespace string, i int) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("map-", i)}}
}

func createConfigMaps(t *testing.T, namespace string, n int) {
	t.Helper()
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range n {
		writers.Go(func() error {
			return errOf(newPlane.admin.CoreV1().ConfigMaps(namespace).Create(t.Context(), configMapNamed(namespace, i), metav1.CreateOptions{}))
		})
	}
	must(t, writers.Wait())
}

// This test is not parallel, since its first part needs a server on which nothing else is written.
func TestCatchingUpWithALargeSet(t *testing.T) {
	namespace := newPlane.namespace(t)
	createConfigMaps(t, namespace, 510)
	collect := func(t *testing.T) (*waiter.Collector, *faultproxy.Proxy) {
		t.Helper()
		_, proxy := proxied(t, newPlane)
		collector := newCollector(t, nil)
		client := kubernetes.NewForConfigOrDie(proxy.Config()).CoreV1().ConfigMaps(namespace)
		must(t, waiters.CollectConfigMap(collector, client, everything, defaults, func(m *corev1.ConfigMap) (bool, error) { return m.Data == nil, nil }))
		must(t, proxy.WaitForWatches(patient(t), 1))
		return collector, proxy
	}
	broken := map[string]string{"broken": "yes"}
	write := func(t *testing.T, data map[string]string) {
		t.Helper()
		changed := configMapNamed(namespace, 7)
		changed.Data = data
		must(t, errOf(newPlane.admin.CoreV1().ConfigMaps(namespace).Update(t.Context(), changed, metav1.UpdateOptions{})))
	}

	t.Run("a watch that has reached the server's version needs no second list", func(t *testing.T) {
		// The server also writes by itself now and then, which the watch cannot follow.
		eventually(t, func() error {
			collector, proxy := collect(t)
			defer collector.Stop()
			write(t, broken)
			write(t, nil)
			must(t, collector.Wait(patient(t)))
			for _, list := range proxy.Requests(faultproxy.List)[1:] {
				if list.Query.Get("limit") != "1" {
					return fmt.Errorf("it listed again: %s", list.Query.Encode())
				}
			}
			return nil
		})
	})
	t.Run("a write that a stalled watch lacks counts", func(t *testing.T) {
		collector, proxy := collect(t)
		proxy.StallWatches()
		write(t, broken)
		wait := startErr(t, collector.Wait)
		wait.reports("map-7")
		write(t, nil)
		wait.succeeds()
	})
	t.Run("silence does not prove that nothing was written", func(t *testing.T) {
		collector, proxy := collect(t)
		release := proxy.HoldEvents()
		defer release()
		write(t, broken)
		// A cut at this time looks like the server's ending a replay of one second.
		defer time.AfterFunc(1150*time.Millisecond, func() { proxy.DropConnections(); release() }).Stop()
		wait := startErr(t, collector.Wait)
		wait.reports("map-7")
		write(t, nil)
		wait.succeeds()
	})
	t.Run("a list that shows no change is enough", func(t *testing.T) {
		write(t, nil)
		collector, proxy := collect(t)
		defer proxy.HoldEvents()()
		newPlane.namespace(t) // The server's version is now past that of the last ConfigMap.
		must(t, collector.Wait(patient(t)))
	})
	t.Run("it needs no second watch", func(t *testing.T) {
		collector, proxy := collect(t)
		proxy.Inject(faultproxy.Rule{Verbs: watches, Fault: faultproxy.Status(http.StatusTooManyRequests)})
		newPlane.namespace(t)
		must(t, collector.Wait(patient(t)))
	})
}

func TestCatchingUpOutlivesAReplayThatIsUnauthorized(t *testing.T) {
	namespace := onEnvtest(t).namespace
	createConfigMaps(t, namespace, 1)
	_, proxy := proxied(t, newPlane)
	client := kubernetes.NewForConfigOrDie(proxy.Config()).CoreV1().ConfigMaps(namespace)
	observer, err := waiters.ObserveConfigMap(t.Context(), client, everything, defaults)
	must(t, err)
	must(t, proxy.WaitForWatches(patient(t), 1))
	newPlane.namespace(t) // Only a replay can now prove that nothing came and went.
	proxy.Inject(faultproxy.Rule{Verbs: watches, Times: 1, Fault: faultproxy.Status(http.StatusUnauthorized)})
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second) // A bookmark would end the call later than this.
	defer cancel()
	must(t, errOf(observer.Stop(ctx)))
	must(t, proxy.WaitForFaults(ctx))
}
