package cases

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

func listPods(g Gomega) []corev1.Pod {
	var pods corev1.PodList
	g.Expect(c.List(ctx, &pods)).To(Succeed())
	return pods.Items
}

func emptyList() {
	var pods corev1.PodList
	Eventually(func(g Gomega) {
		g.Expect(c.List(ctx, &pods)).To(Succeed()) // want emptylist
		for _, pod := range pods.Items {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
		}
	}).Should(Succeed())
	Eventually(func(g Gomega) {
		for _, pod := range listPods(g) { // want emptylist
			g.Expect(pod.Status.PodIP).NotTo(BeEmpty())
		}
	}).Should(Succeed())
	assert.EventuallyWithT(test, func(t *assert.CollectT) {
		assert.NoError(t, c.List(ctx, &pods)) // want emptylist
		for i := 0; i < len(pods.Items); i++ {
			assert.Equal(t, corev1.PodRunning, pods.Items[i].Status.Phase)
		}
	}, time.Second, time.Millisecond)
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		list, err := clientset.CoreV1().Pods("shop").List(ctx, metav1.ListOptions{}) // want emptylist
		if err != nil {
			return false, err
		}
		for _, pod := range list.Items {
			if pod.Status.Phase != corev1.PodRunning {
				return false, nil
			}
		}
		return true, nil
	})
	await.List(&pods).Within(time.Minute).ShouldStay(ctx, time.Second, func(g Gomega) { // want emptylist
		for i := range pods.Items {
			g.Expect(pods.Items[i].Status.Phase).To(Equal(corev1.PodRunning))
		}
	})
	await.PodList(&pods).Should(ctx, func(g Gomega) { // want emptylist
		for _, pod := range pods.Items {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
		}
	})
}

func emptyIsNoPass(want int) {
	var pods corev1.PodList
	Eventually(func(g Gomega) {
		g.Expect(c.List(ctx, &pods)).To(Succeed())
		g.Expect(pods.Items).To(HaveLen(want))
		for _, pod := range pods.Items {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
		}
	}).Should(Succeed())
	Eventually(func(g Gomega) bool {
		items := listPods(g)
		for _, pod := range items {
			if pod.Status.Phase != corev1.PodRunning {
				return false
			}
		}
		return len(items) > 0
	}).Should(BeTrue())
	Eventually(func(g Gomega) int {
		running := 0
		for _, pod := range listPods(g) {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
			running++
		}
		return running
	}).Should(Equal(3))
	Eventually(func(g Gomega) {
		var owner corev1.ReplicationController
		g.Expect(c.Get(ctx, key, &owner)).To(Succeed())
		g.Expect(owner.Status.ReadyReplicas).To(BeEquivalentTo(want))
		for _, pod := range listPods(g) {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
		}
	}).Should(Succeed())
	Eventually(func(g Gomega) {
		g.Expect(store{}.List(ctx, &pods)).To(Succeed())
		for _, pod := range pods.Items {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
		}
	}).Should(Succeed())
}

func emptyIsMeantToPass() {
	Eventually(func(g Gomega) {
		for _, pod := range listPods(g) {
			g.Expect(pod.Name).NotTo(Equal("old"))
		}
	}).Should(Succeed())
	Eventually(func(g Gomega) bool {
		for _, pod := range listPods(g) {
			if pod.Name == "old" {
				return false
			}
		}
		return true
	}).Should(BeTrue())
	Eventually(func(g Gomega) {
		for _, pod := range listPods(g) {
			g.Expect(pod.DeletionTimestamp).NotTo(BeNil())
		}
	}).Should(Succeed())
	Eventually(func(g Gomega) {
		items := listPods(g)
		if len(items) == 0 {
			return
		}
		for _, pod := range items {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodSucceeded))
		}
	}).Should(Succeed())
}
