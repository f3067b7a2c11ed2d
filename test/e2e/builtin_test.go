package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

type patcher[T any] interface {
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
}

// patchStatus stands in for a kubelet or a controller.
func patchStatus[T any](t *testing.T, client patcher[T], name, status string) {
	t.Helper()
	must(t, errOf(client.Patch(t.Context(), name, types.MergePatchType, []byte(`{"status": `+status+`}`), metav1.PatchOptions{}, "status")))
}

const podIsReady = `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`

func (p *plane) createPod(t *testing.T, namespace, name string) *corev1.Pod {
	t.Helper()
	pod, err := p.admin.CoreV1().Pods(namespace).Create(t.Context(),
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: podTemplate(name).Spec}, metav1.CreateOptions{})
	must(t, err)
	return pod
}

func (p *plane) createJob(t *testing.T, namespace, name string) {
	t.Helper()
	template := podTemplate(name)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	must(t, errOf(p.admin.BatchV1().Jobs(namespace).Create(t.Context(),
		&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: batchv1.JobSpec{Template: template}}, metav1.CreateOptions{})))
}

func TestAFailedJobEndsTheWait(t *testing.T) {
	t.Parallel()
	namespace := newPlane.namespace(t)
	jobs := newPlane.admin.BatchV1().Jobs(namespace)
	newPlane.createJob(t, namespace, "a")
	patchStatus(t, jobs, "a", `{"startTime": "2025-01-01T00:00:00Z"}`)
	w := start(t, func(ctx context.Context) (*batchv1.Job, error) {
		return waiters.WaitForJobReady(ctx, jobs, "a", defaults)
	})
	w.reports("Complete")
	patchStatus(t, jobs, "a", `{"conditions": [{"type": "FailureTarget", "status": "True"},
		{"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded", "message": "it failed 6 times"}]}`)
	w.failsWith(waiter.ErrFailed, "Job "+namespace+"/a", "BackoffLimitExceeded", "it failed 6 times")
}

func TestAPodMayRecover(t *testing.T) {
	t.Parallel()
	namespace := newPlane.namespace(t)
	pods := newPlane.admin.CoreV1().Pods(namespace)
	newPlane.createPod(t, namespace, "a")
	w := start(t, func(ctx context.Context) (*corev1.Pod, error) {
		return waiters.WaitForPodReady(ctx, pods, "a", defaults)
	})
	patchStatus(t, pods, "a", `{"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes"}]}`)
	w.reports("Unschedulable", "0/3 nodes")
	patchStatus(t, pods, "a", `{"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}],
		"containerStatuses": [{"name": "main", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}`)
	w.reports("CrashLoopBackOff")
	patchStatus(t, pods, "a", podIsReady)
	w.succeeds()
	must(t, errOf(waiters.WaitForPodState(patient(t), pods, "a", defaults,
		waiters.PodInPhase(corev1.PodRunning), waiters.PodHasCondition(corev1.PodReady, corev1.ConditionTrue))))
}

func TestWarningEventsExplainAFailure(t *testing.T) {
	t.Parallel()
	namespace := newPlane.namespace(t)
	pods, events := newPlane.admin.CoreV1().Pods(namespace), newPlane.admin.CoreV1().Events(namespace)
	a, b := newPlane.createPod(t, namespace, "a"), newPlane.createPod(t, namespace, "b")
	for _, e := range []struct {
		name      string
		uid       types.UID
		eventType string
		message   string
	}{
		{"a", a.UID, corev1.EventTypeWarning, "no node fits"},
		{"a", a.UID, corev1.EventTypeNormal, "all is well"},
		{"a", "an-earlier-pod", corev1.EventTypeWarning, "long ago"},
		{"b", b.UID, corev1.EventTypeWarning, "no such image"},
	} {
		must(t, errOf(events.Create(t.Context(), &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{GenerateName: "event-"},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: e.name, UID: e.uid},
			Type:           e.eventType, Reason: "Failed", Message: e.message,
		}, metav1.CreateOptions{})))
	}
	// The hook's own deadline is short, and a busy machine may miss it.
	hook := waiter.WarningEvents(events)
	options := waiter.Options{Diagnose: func(_ context.Context, failure *waiter.Error) ([]string, error) { return hook(t.Context(), failure) }}

	_, err := start(t, func(ctx context.Context) (*corev1.Pod, error) {
		return waiters.WaitForPodReady(ctx, pods, "a", options)
	}).waitsOn("Pending")
	wantText(t, err, "no node fits")
	wantEqual(t, "lines of evidence", len(explanation(t, err).Evidence), 1)

	_, err = start(t, func(ctx context.Context) ([]*corev1.Pod, error) {
		return waiters.WaitForPodList(ctx, pods, everything, options, waiter.All(), waiters.PodIsReady)
	}).waitsOn("2 selected")
	wantText(t, err, "no node fits", "no such image")
	wantEqual(t, "lines of evidence", len(explanation(t, err).Evidence), 2)
}

// The server computes status.successful; a Job has no such field.
func TestFieldsThatOnlyTheServerKnows(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, p *plane) {
		namespace, selector := p.namespace(t), waiter.Selector{Fields: "status.successful=1"}
		jobs := p.admin.BatchV1().Jobs(namespace)
		p.createJob(t, namespace, "a")
		p.createJob(t, namespace, "b")
		p.createJob(t, namespace, "never")
		patchStatus(t, jobs, "a", `{"succeeded": 1}`)
		watching, err := ctrlclient.NewWithWatch(p.Config(), ctrlclient.Options{})
		must(t, err)
		plain, err := ctrlclient.New(p.Config(), ctrlclient.Options{})
		must(t, err)

		var calls []*call[[]*batchv1.Job]
		for _, client := range []waiter.Client[*batchv1.JobList]{jobs, waiters.JobClient(watching, namespace), waiters.JobClient(plain, namespace)} {
			w := start(t, func(ctx context.Context) ([]*batchv1.Job, error) {
				return waiters.WaitForJobList(ctx, client, selector, defaults, waiter.Exactly(2))
			})
			w.reports("1 selected")
			calls = append(calls, w)
		}
		untyped := dynamic.NewForConfigOrDie(p.Config()).Resource(batchv1.SchemeGroupVersion.WithResource("jobs")).Namespace(namespace)
		o, err := waiter.ObserveObject[object](patient(t), untyped, selector, defaults)
		must(t, err)
		patchStatus(t, jobs, "b", `{"succeeded": 1}`)
		for _, w := range calls {
			wantLines(t, mapped(w.succeeds(), (*batchv1.Job).GetName), "a", "b")
		}
		patchStatus(t, jobs, "a", `{"succeeded": 2}`)
		stopsWith(t, o, "ADDED a@", "ADDED b@", "DELETED a@")
	})
}

func TestCollectorSpansKindsAndNamespaces(t *testing.T) {
	t.Parallel()
	s, other := newPlane.store(t), newPlane.namespace(t)
	client, err := ctrlclient.NewWithWatch(newPlane.Config(), ctrlclient.Options{})
	must(t, err)
	configMaps := dynamic.NewForConfigOrDie(newPlane.Config()).Resource(corev1.SchemeGroupVersion.WithResource("configmaps"))

	c := newCollector(t, nil)
	wantText(t, c.Wait(patient(t)), "nothing was added")
	must(t, waiters.CollectStatefulSet(c, waiters.StatefulSetClient(client, s.namespace), named("a"), defaults))
	must(t, waiters.CollectPod(c, newPlane.admin.CoreV1().Pods(other), everything, defaults))
	must(t, waiters.CollectNamespace(c, waiters.NamespaceClient(client), named(other), defaults))
	must(t, waiter.CollectObject[object](c, configMaps.Namespace(other), named("c"), defaults))
	w := startErr(t, c.Wait)

	s.create("a")
	s.setStatus("a", ready)
	newPlane.createPod(t, other, "b")
	must(t, client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: other, Name: "c"}}))
	w.reports("4 selected, 3 matching", "Pod "+other+"/b")
	patchStatus(t, newPlane.admin.CoreV1().Pods(other), "b", podIsReady)
	w.succeeds()
	wantLines(t, slices.Sorted(slices.Values(mapped(c.Snapshot(), func(row waiter.ObjectStatus) string {
		return fmt.Sprintf("%s %s/%s", row.GVK.Kind, row.Namespace, row.Name)
	}))), "ConfigMap "+other+"/c", "Namespace /"+other, "Pod "+other+"/b", "StatefulSet "+s.namespace+"/a")
}

func TestOneNameInAllNamespaces(t *testing.T) {
	t.Parallel()
	first, second := newPlane.store(t), newPlane.store(t)
	name := first.namespace // No other test has it.
	first.create(name)
	f := &fixture[object, objectList]{store: first, helpers: generic, client: dynamicClient(t, newPlane.Config(), metav1.NamespaceAll)}
	_, _ = f.deleted(name, defaults).waitsOn(notDeleting)

	second.create(name)
	found := f.list(named(name), defaults, waiter.Exactly(2)).succeeds()
	wantLines(t, mapped(found, object.GetNamespace), slices.Sorted(slices.Values([]string{first.namespace, second.namespace}))...)
	_, err := f.deleted(name, defaults).ends()
	wantText(t, err, "give the client a namespace")
}
