package cases

import (
	"maps"
	"reflect"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

func aliased() {
	pod := &corev1.Pod{}
	before, handle := pod, await.Pod(pod).At(key)
	_ = handle.With(waiter.Options{}).Update(ctx, func(latest *corev1.Pod) {
		latest.Spec = pod.Spec                            // want awaitalias
		latest.Spec = *pod.Spec.DeepCopy()                // want awaitalias
		latest.ObjectMeta.Labels = maps.Clone(pod.Labels) // want awaitalias
		latest.SetLabels(pod.GetLabels())                 // want awaitalias
		pod.Spec.DeepCopyInto(&latest.Spec)               // want awaitalias
	})
	_ = await.Pod(pod).Until(ctx, func(latest *corev1.Pod) (bool, error) { return latest.UID != pod.UID, nil })                    // want awaitalias
	_ = await.Pod(pod).Until(ctx, func(latest *corev1.Pod) (bool, error) { return latest.Generation == before.Generation+1, nil }) // want awaitalias
	_ = await.Object(pod).Until(ctx, func(latest client.Object) (bool, error) { return latest.GetUID() != pod.UID, nil })          // want awaitalias
	await.Within(time.Minute).Pod(pod).Described("again").ShouldBe(ctx, func(latest *corev1.Pod) (bool, error) {
		return latest.Generation > pod.Generation, nil // want awaitalias
	})
	await.Pod(pod).ShouldMatch(ctx, Satisfy(func(latest *corev1.Pod) bool { return latest.UID != pod.UID }))     // want awaitalias
	await.Pod(pod).ShouldMatch(ctx, Not(Equal(pod)))                                                             // want awaitalias
	unchanged := func(latest *corev1.Pod) (bool, error) { return reflect.DeepEqual(latest.Spec, pod.Spec), nil } // want awaitalias
	_ = await.Pod(pod).Stays(ctx, time.Second, unchanged)
	_ = await.Pod(pod).Until(ctx, waiters.That(func(g Gomega, latest *corev1.Pod) {
		g.Expect(latest.ResourceVersion).NotTo(Equal(pod.ResourceVersion)) // want awaitalias
	}))
}

func notAliased(pod, other *corev1.Pod) {
	before, uid := pod.DeepCopy(), pod.UID
	_ = await.Pod(pod).Update(ctx, func(latest *corev1.Pod) {
		latest.Spec = before.Spec
		latest.Labels = other.Labels
		latest.Labels["name"] = pod.Name
		latest.Finalizers = append(pod.Finalizers, "example.com/hold")
		pod.Spec.NodeName = "node"
	})
	_ = await.Pod(pod).Until(ctx, func(latest *corev1.Pod) (bool, error) {
		return latest.UID != uid && latest.Status.ObservedGeneration == pod.Generation, nil
	})
	await.Pod(pod).Should(ctx, func(g Gomega) { g.Expect(pod.UID).NotTo(Equal(uid)) })
	_ = await.Pod(pod).Patch(ctx, func(latest *corev1.Pod) error { latest.Spec = pod.Spec; return nil })
	_ = await.Pod(pod).PatchStatus(ctx, func(latest *corev1.Pod) error { latest.Status = pod.Status; return nil })
	await.PodAt(key).ShouldBe(ctx, func(latest *corev1.Pod) (bool, error) { return latest.UID != pod.UID, nil })
	await.Pod(pod).ShouldMatch(ctx, HaveField("UID", Not(Equal(pod.UID))))
	var value corev1.Pod
	await.Pod(&value).ShouldMatch(ctx, HaveValue(Equal(value)))
	_ = lookalike{}.Update(ctx, func(latest *corev1.Pod) { latest.Spec = pod.Spec })

	handle := await.Pod(other)
	other = before
	_ = handle.Update(ctx, func(latest *corev1.Pod) { latest.Spec = other.Spec })
}
