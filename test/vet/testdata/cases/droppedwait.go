package cases

import (
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	g0 "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

func dropped(pod *corev1.Pod, observer *waiter.Observer[*corev1.Pod], collector *waiter.Collector) {
	pods := clientset.CoreV1().Pods("shop")
	await.Pod(pod).Until(ctx, waiters.PodIsReady)                           // want droppedwait+fix
	await.Pod(pod).With(waiter.Options{}).Stays(ctx, time.Second)           // want droppedwait+fix
	await.Pod(pod).Update(ctx, func(*corev1.Pod) {})                        // want droppedwait+fix
	await.PodList(&corev1.PodList{}).Until(ctx, waiter.None())              // want droppedwait+fix
	await.PodAt(key).Within(time.Minute).Described("first").Until(ctx)      // want droppedwait+fix
	await.PodAt(key).Patch(ctx, func(*corev1.Pod) error { return nil })     // want droppedwait+fix
	await.Pod(pod).PatchStatus(ctx, func(*corev1.Pod) error { return nil }) // want droppedwait+fix
	await.PodAt(key).StaysGone(ctx, time.Second)                            // want droppedwait+fix
	await.Pod(pod).UntilEvent(ctx, waiter.EventLike{Reason: "Pulled"})      // want droppedwait+fix
	await.List(&corev1.PodList{}).Until(ctx, waiter.None())                 // want droppedwait+fix
	await.Ready(ctx, pod)                                                   // want droppedwait+fix
	waiters.WaitForPodReady(ctx, pods, "web", waiter.Options{})             // want droppedwait+fix
	waiter.WaitForObjectDeleted(ctx, pods, "web", waiter.Options{})         // want droppedwait+fix
	observer.Never(ctx, waiters.PodIsReady)                                 // want droppedwait+fix
	collector.Wait(ctx)                                                     // want droppedwait+fix
	g0.Expect(await.Gone(ctx, pod))                                         // want droppedwait
	go await.Gone(ctx, pod)                                                 // want droppedwait
	defer observer.Never(ctx, waiters.PodIsReady)                           // want droppedwait
	if await.Gone(ctx, pod); pod != nil {                                   // want droppedwait
		return
	}
}

func droppedInVariable(t *testing.T, pod *corev1.Pod) {
	err := await.Ready(ctx, pod) // want droppedwait
	err = await.Delete(ctx, pod)
	if err != nil {
		t.Fatal(err)
	}
	err = await.Gone(ctx, pod) // want droppedwait
}

func droppedNearest(g g0.Gomega, pod *corev1.Pod) {
	test.Run("", func(inner *testing.T) {
		await.Ready(ctx, pod) // want droppedwait+fix
	})
	{
		g := 1
		await.Ready(ctx, pod) // want droppedwait+fix
		_ = g
	}
}

func notDropped(pod *corev1.Pod, observer *waiter.Observer[*corev1.Pod]) (result error) {
	_ = await.Pod(pod).Until(ctx)
	pod, _ = waiters.WaitForPodReady(ctx, clientset.CoreV1().Pods("shop"), "web", waiter.Options{})
	ginkgo.DeferCleanup(await.Delete, pod)
	defer await.Delete(ctx, pod)
	defer observer.Stop(ctx)
	await.Pod(pod).Should(ctx, func(g0.Gomega) {})
	g0.Expect(await.Ready(ctx, pod)).To(g0.Succeed())
	await.PodAt(key).ShouldBe(ctx, waiters.PodIsReady)
	await.PodAt(key).ShouldMatch(ctx, g0.HaveField("Name", "web"))
	await.List(&corev1.PodList{}).ShouldBe(ctx, waiter.None())
	lookalike{}.Until(ctx)
	c.Delete(ctx, pod)

	var last error
	for last != nil {
		last = await.Ready(ctx, pod)
	}
	var deferred error
	defer func() { test.Log(deferred) }()
	deferred = await.Ready(ctx, pod)
	result = await.Gone(ctx, pod)
	return
}
