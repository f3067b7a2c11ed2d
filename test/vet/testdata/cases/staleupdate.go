package cases

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func staleUpdate() {
	pod := &corev1.Pod{}
	Expect(c.Get(ctx, key, pod)).To(Succeed())
	Eventually(func() error {
		pod.SetLabels(map[string]string{"app": "db"})
		return c.Update(ctx, pod) // want staleupdate
	}).Should(Succeed())
	Eventually(func(g Gomega) {
		pod.Status.Phase = corev1.PodRunning
		g.Expect(c.Status().Update(test.Context(), pod)).To(Succeed()) // want staleupdate
	}).Should(Succeed())
	move := func(pod *corev1.Pod) { pod.Spec.NodeName = "other" }
	Eventually(func() error { move(pod); return c.Update(ctx, pod) }).Should(Succeed()) // want staleupdate
	Eventually(c.Update).WithArguments(ctx, pod).Should(Succeed())                      // want staleupdate
	Eventually(func(g Gomega) {
		latest := &corev1.Pod{}
		g.Expect(c.Get(ctx, key, latest)).To(Succeed())
		g.Expect(c.Update(ctx, pod)).To(Succeed()) // want staleupdate
	}).Should(Succeed())

	got, _ := clientset.CoreV1().Pods("shop").Get(ctx, "web", metav1.GetOptions{})
	_ = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		_, err := clientset.CoreV1().Pods("shop").UpdateStatus(ctx, got, metav1.UpdateOptions{}) // want staleupdate
		return err
	})
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		return c.Update(ctx, pod) == nil, nil // want staleupdate
	})
}

func freshUpdate(pod *corev1.Pod, refresh func()) {
	reload := func() { _ = c.Get(ctx, key, pod) }
	Eventually(func(g Gomega) {
		g.Expect(c.Get(ctx, key, pod)).To(Succeed())
		g.Expect(c.Update(ctx, pod)).To(Succeed())
	}).Should(Succeed())
	Eventually(func() error { reload(); return c.Update(ctx, pod) }).Should(Succeed())
	take := func(from <-chan *corev1.Pod) { *pod = *<-from }
	Eventually(func() error { take(nil); return c.Update(ctx, pod) }).Should(Succeed())
	Eventually(func() error { refresh(); return c.Update(ctx, pod) }).Should(Succeed())
	Eventually(func() error { pod, _ = getPod(); return c.Update(ctx, pod) }).Should(Succeed())
	Eventually(func(g Gomega) {
		latest := &corev1.Pod{}
		g.Expect(c.Get(ctx, key, latest)).To(Succeed())
		pod.ObjectMeta = latest.ObjectMeta
		g.Expect(c.Update(ctx, pod)).To(Succeed())
	}).Should(Succeed())
	Eventually(func() error { return c.Update(ctx, pod) }).Should(MatchError(ContainSubstring("denied")))
	Eventually(func() error { return c.Patch(ctx, pod, client.Merge) }).Should(Succeed())
	Eventually(func() error { return store{}.Update(ctx, pod) }).Should(Succeed())
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) { return true, c.Update(ctx, pod) })

	unconditional := &corev1.Pod{}
	Eventually(func() error { return c.Update(ctx, unconditional) }).Should(Succeed())
	cleared, _ := getPod()
	cleared.ResourceVersion = ""
	Eventually(func() error { return c.Update(ctx, cleared) }).Should(Succeed())
}
