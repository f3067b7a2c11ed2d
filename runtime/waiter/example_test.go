package waiter_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func newPod(name string, phase corev1.PodPhase) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{"app": "db"}},
		Status:     corev1.PodStatus{Phase: phase},
	}
}

func ExampleWaitForObjectState() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	pods := fake.NewClientset(newPod("db-0", corev1.PodRunning)).CoreV1().Pods("shop")

	pod, err := waiter.WaitForObjectState(ctx, pods, "db-0", waiter.Options{}, func(pod *corev1.Pod) (bool, error) {
		if pod.Status.Phase == corev1.PodPending {
			return false, waiter.Pending("not started")
		}
		return true, nil
	})
	fmt.Println(pod.Status.Phase, err)
	// Output: Running <nil>
}

func ExampleWaitForObjectList() {
	client := dynamicfake.NewSimpleDynamicClient(scheme.Scheme, newPod("db-0", corev1.PodPending), newPod("db-1", corev1.PodRunning))
	pods := client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace("shop")

	matches, err := waiter.WaitForObjectList(context.Background(), pods, waiter.Selector{Labels: "app=db"}, waiter.Options{},
		waiter.AtLeast(1), waiter.ObjectInPhase[*unstructured.Unstructured]("Running"))
	fmt.Println(matches[0].GetName(), err)
	// Output: db-1 <nil>
}

func ExampleError() {
	pod := newPod("migrate", corev1.PodFailed)
	pod.Status.Reason = "Evicted"
	pods := fake.NewClientset(pod).CoreV1().Pods("shop")

	_, err := waiter.WaitForObjectReady[*corev1.Pod](context.Background(), pods, "migrate", waiter.Options{})
	var failure *waiter.Error
	if errors.As(err, &failure) {
		fmt.Println(errors.Is(err, waiter.ErrFailed), failure.Object.Unmet[0].Reason)
	}
	// Output: true phase is Failed (Evicted)
}

func ExampleObserver() {
	ctx := context.Background()
	pods := fake.NewClientset(newPod("db-0", corev1.PodPending)).CoreV1().Pods("shop")
	observer, err := waiter.ObserveObject[*corev1.Pod](ctx, pods, waiter.Selector{}, waiter.Options{})
	if err != nil {
		panic(err)
	}

	_, _ = pods.Update(ctx, newPod("db-0", corev1.PodRunning), metav1.UpdateOptions{})
	_ = pods.Delete(ctx, "db-0", metav1.DeleteOptions{})

	// The state has come and gone.
	_, err = observer.Await(ctx, waiter.ObjectInPhase[*corev1.Pod]("Running"))
	fmt.Println("await:", err)
	events, err := observer.Stop(ctx)
	for _, event := range events {
		fmt.Println(event.Action, event.Obj.Status.Phase)
	}
	fmt.Println("stop:", err)
	// Output:
	// await: <nil>
	// ADDED Pending
	// MODIFIED Running
	// DELETED Running
	// stop: <nil>
}

func ExampleHandleObjectEvents() {
	ctx := context.Background()
	pods := fake.NewClientset(newPod("db-0", corev1.PodPending)).CoreV1().Pods("shop")
	subscription, err := waiter.HandleObjectEvents(ctx, pods, waiter.Selector{}, waiter.Options{}, waiter.Handler[*corev1.Pod]{
		OnUpdate: func(_ context.Context, old, pod *corev1.Pod) error {
			fmt.Println(old.Status.Phase, "to", pod.Status.Phase)
			return nil
		},
	})
	if err != nil {
		panic(err)
	}

	_, _ = pods.Update(ctx, newPod("db-0", corev1.PodRunning), metav1.UpdateOptions{})
	fmt.Println(subscription.Stop(ctx))
	// Output:
	// Pending to Running
	// <nil>
}

func ExampleCollector() {
	ctx := context.Background()
	core := fake.NewClientset(
		newPod("migrate", corev1.PodSucceeded),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}},
	).CoreV1()
	collector := waiter.NewCollector(ctx, waiter.CollectorOptions{})
	defer collector.Stop()

	fmt.Println(errors.Join(
		waiter.CollectObject[*corev1.Pod](collector, core.Pods("shop"), waiter.Selector{Labels: "app=db"}, waiter.Options{}),
		waiter.CollectObject[*corev1.ConfigMap](collector, core.ConfigMaps("shop"), waiter.Selector{Names: []string{"settings"}}, waiter.Options{}),
		collector.Wait(ctx),
	))
	for _, row := range collector.Snapshot() {
		fmt.Println(row.GVK.Kind, row.Name, row.Status)
	}
	// Output:
	// <nil>
	// ConfigMap settings Current
	// Pod migrate Current
}
