package e2e

import (
	"context"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// TestDeploymentRollout runs alone and before the restart, from which the controllers are slow to recover.
func TestDeploymentRollout(t *testing.T) {
	p := oldPlane
	p.RequireControllers(t)
	namespace := p.namespace(t)
	deployments, pods := p.admin.AppsV1().Deployments(namespace), p.admin.CoreV1().Pods(namespace)
	untyped := dynamic.NewForConfigOrDie(p.Config()).Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).Namespace(namespace)
	history, err := waiter.ObserveObject[object](t.Context(), untyped, named("web"), defaults)
	must(t, err)

	rollout := func() *call[*appsv1.Deployment] {
		return start(t, func(ctx context.Context) (*appsv1.Deployment, error) {
			return waiters.WaitForDeploymentReady(ctx, deployments, "web", defaults)
		})
	}
	change := func(spec string) {
		must(t, errOf(deployments.Patch(t.Context(), "web", types.StrategicMergePatchType, []byte(`{"spec": `+spec+`}`), metav1.PatchOptions{})))
	}

	template := podTemplate("web")
	must(t, errOf(deployments.Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template},
	}, metav1.CreateOptions{})))
	first := rollout()
	first.reports("0 of 2 replicas ready")

	// There is no kubelet. This one starts every image but the broken one.
	kubelet, err := waiters.HandlePodEvents(t.Context(), pods, everything, defaults, waiter.Handler[*corev1.Pod]{
		OnCreate: func(ctx context.Context, pod *corev1.Pod) error {
			if pod.Spec.Containers[0].Image == "example.com/app:broken" {
				return nil
			}
			_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"status": `+podIsReady+`}`), metav1.PatchOptions{}, "status")
			return ctrlclient.IgnoreNotFound(err)
		},
	})
	must(t, err)
	wantEqual(t, "ready replicas", first.succeeds().Status.ReadyReplicas, 2)

	change(`{"template": {"spec": {"containers": [{"name": "main", "image": "example.com/app:2"}]}}}`)
	second := rollout().succeeds()
	wantEqual(t, "observed generation", second.Status.ObservedGeneration, 2)
	running, err := pods.List(t.Context(), metav1.ListOptions{})
	must(t, err)
	running.Items = slices.DeleteFunc(running.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	wantLines(t, mapped(running.Items, func(pod corev1.Pod) string { return pod.Spec.Containers[0].Image }), "example.com/app:2", "example.com/app:2")

	change(`{"progressDeadlineSeconds": 1, "template": {"spec": {"containers": [{"name": "main", "image": "example.com/app:broken"}]}}}`)
	rollout().failsWith(waiter.ErrFailed, "ProgressDeadlineExceeded")

	must(t, kubelet.Stop(patient(t)))
	must(t, deployments.Delete(t.Context(), "web", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
	must(t, waiters.WaitForDeploymentDeleted(patient(t), deployments, "web", defaults))
	must(t, errOf(waiters.WaitForPodList(patient(t), pods, everything, defaults, waiter.None())))

	events, err := history.Stop(patient(t))
	must(t, err)
	seen := map[status.Status]bool{}
	for _, event := range events {
		want := kstatusOf(t, event.Obj)
		seen[want] = true
		if got := statusOf(waiter.ObjectIsReady(event.Obj)); got != want {
			t.Errorf("got %s, kstatus %s, for the status %v", got, want, event.Obj.Object["status"])
		}
	}
	wantEqual(t, "statuses compared with kstatus", len(seen), 3)
}
