package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// onEnvtest is a namespace in which no controller runs.
func onEnvtest(t *testing.T) *cluster {
	t.Parallel()
	return &cluster{t: t, plane: newPlane, namespace: newPlane.namespace(t), mapper: newClient(t, newPlane).RESTMapper()}
}

var neverHolds = waiter.Named("Done", waiter.Not(waiter.ObjectExists[ctrlclient.Object]))

func TestWhatIsMissingIsExplainedByWarningsBesideIt(t *testing.T) {
	c := onEnvtest(t)
	c.warn(c.create("v1", "ConfigMap", "other", ""), "noise", `reason: Slow, message: "still at it"`)
	c.warn(c.create("v1", "ConfigMap", "orders", ""), "cause", `reason: FailedCreate, message: "selector does not match"`)
	c.warn(c.create("v1", "ConfigMap", "ancient", ""), "old", `reason: Lost, message: "long ago", lastTimestamp: "2020-01-01T00:00:00Z"`)
	await := newAwait(newClient(t, newPlane)).With(soon)
	fragments := []string{"ConfigMap orders: has a recent Warning", "Warning FailedCreate", "selector does not match"}

	missing := c.watch("apps/v1", "StatefulSet", "orders")
	key := ctrlclient.ObjectKey{Namespace: c.namespace, Name: "orders"}
	failure := failsSaying(t, func(ctx context.Context) error { return await.StatefulSetAt(key).Until(ctx) }, append(fragments, "because: ConfigMap orders")...)
	wantWithout(t, failure, "long ago")
	_ = failsSaying(t, func(ctx context.Context) error {
		return errOf(waiter.WaitForObjectReady[object](ctx, missing.client, missing.name, c.diagnosing()))
	}, fragments...)
	c.create("v1", "Pod", "one", "spec: {"+mainContainer+"}")
	_ = failsSaying(t, func(ctx context.Context) error {
		return await.PodList(&corev1.PodList{}, ctrlclient.InNamespace(c.namespace)).Until(ctx, waiter.AtLeast(2))
	}, fragments...)
}

func TestUntouchedWorkloadsAreOneLineAfterTheRest(t *testing.T) {
	c := onEnvtest(t)
	top := c.create("v1", "ConfigMap", "top", "")
	c.create("apps/v1", "StatefulSet", "web", "metadata: {"+top.asOwner()+"}, spec: {"+webSelector+", "+webTemplate(appImage)+"}")
	c.create("v1", "Pod", "idle", "metadata: {"+top.asOwner()+"}, spec: {"+mainContainer+"}")
	await := newAwait(newClient(t, newPlane)).With(soon)
	wait := func(ctx context.Context) error { return await.Object(top.get()).Until(ctx, neverHolds) }
	const note = "note:    no controller has touched StatefulSet web (no status), Pod idle (not scheduled to a node yet); where none runs, as on envtest"
	wantWithout(t, failsSaying(t, wait, note), "because")

	c.create("v1", "Pod", "sick", "metadata: {"+top.asOwner()+"}, spec: {"+mainContainer+"}")
	c.setPodStatus("sick", oomKilled)
	_ = failsSaying(t, wait, "because: Pod sick: "+oomKilledText+"\n  "+note)
}

func TestDeletionsThatNeedAGarbageCollector(t *testing.T) {
	c := onEnvtest(t)
	owner := c.create("v1", "ConfigMap", "owner", "")
	child := c.create("v1", "Pod", "child", "metadata: {"+owner.asOwner()+"}, spec: {"+mainContainer+"}")
	c.staysBecause(child, "its owner, ConfigMap owner, is still there")

	must(t, owner.client.Delete(t.Context(), "owner", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
	c.staysBecause(owner, "its dependents have not been deleted; no garbage collector may be running", "Pod child: not deleted yet")
	owner.patch("metadata: {finalizers: []}")
	c.staysBecause(child, "its owner, ConfigMap owner, is gone; no garbage collector may be running")

	job := c.create("batch/v1", "Job", "job", "spec: {"+templateWith("restartPolicy: Never, "+mainContainer)+"}")
	must(t, job.client.Delete(t.Context(), "job", metav1.DeleteOptions{}))
	c.staysBecause(job, "to be orphaned; no garbage collector may be running")
}

func TestASearchStartsNoInformer(t *testing.T) {
	c := onEnvtest(t)
	top := c.create("v1", "ConfigMap", "top", "")
	c.create("v1", "Pod", "sick", "metadata: {"+top.asOwner()+"}, spec: {"+mainContainer+"}")
	c.setPodStatus("sick", oomKilled)
	for name, consistent := range map[string]bool{"NewWithWatch": false, "EnableReadYourWritesConsistency": true} {
		parallel(t, name, func(t *testing.T) {
			_, proxy := proxied(t, newPlane)
			options := ctrlclient.Options{Cache: &ctrlclient.CacheOptions{Reader: startManager(t, proxy.Config(), c.namespace).GetCache(), EnableReadYourWritesConsistency: &consistent}}
			var client ctrlclient.Client
			var err error
			if consistent {
				client, err = ctrlclient.New(proxy.Config(), options)
			} else {
				client, err = ctrlclient.NewWithWatch(proxy.Config(), options)
			}
			must(t, err)
			must(t, client.List(patient(t), &corev1.ConfigMapList{}))
			_ = failsSaying(t, func(ctx context.Context) error {
				return newAwait(client).With(soon).ConfigMapAt(ctrlclient.ObjectKey{Namespace: c.namespace, Name: "top"}).Until(ctx, waiter.ObjectIsTerminating)
			}, oomKilledText)
			must(t, proxy.WaitForWatches(patient(t), 1))
			for _, request := range proxy.Requests(faultproxy.Watch) {
				wantEqual(t, "what is watched", request.Resource, "configmaps")
			}
		})
	}
}

// The benchmark has the figures for a large namespace. This one is just past the size of a first page of Warnings.
func TestASearchAmongManyWarnings(t *testing.T) {
	c := onEnvtest(t)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 70 {
				name := fmt.Sprint("a-", writer, "-", i)
				if err := errOf(newPlane.admin.CoreV1().Events(c.namespace).Create(t.Context(), &corev1.Event{
					ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.EventTypeWarning, Reason: "Noise", Message: "loud",
					InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: c.namespace, Name: name, UID: types.UID(name)},
				}, metav1.CreateOptions{})); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	pod := c.create("v1", "Pod", "web", "spec: {"+mainContainer+"}")
	c.warn(pod, "z-mount", `reason: FailedMount, message: "no such volume"`)
	wantWithout(t, c.isUnreadyBecause(pod, "no such volume"), "unread")

	c.warn(c.create("v1", "ConfigMap", "orders", ""), "z-cause", `reason: FailedCreate, message: "selector does not match"`)
	await := watchingAwait(t, newPlane.Config()).With(soon)
	failure := failsSaying(t, func(ctx context.Context) error {
		return await.StatefulSet(&appsv1.StatefulSet{}).At(ctrlclient.ObjectKey{Namespace: c.namespace, Name: "orders"}).Until(ctx, waiters.StatefulSetIsReady)
	}, "because: ConfigMap orders", "most Warnings about Pods (past the limit on objects)")
	if lines := strings.Count(failure.Error(), "\n"); lines > 15 {
		t.Errorf("the error has %d lines", lines)
	}
}
