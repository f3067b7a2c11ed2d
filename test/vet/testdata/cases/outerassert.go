package cases

import (
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	. "github.com/onsi/gomega"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

func outer(t *testing.T, g *WithT, pod *corev1.Pod) {
	g.EventuallyWithOffset(1, func(own Gomega) {
		Expect(c.Get(ctx, key, pod)).To(Succeed())                                 // want outerassert+fix
		gomega.ExpectWithOffset(1, pod.Name).WithOffset(1).NotTo(gomega.BeEmpty()) // want outerassert+fix
		Ω(pod).ShouldNot(BeNil())                                                  // want outerassert+fix
		g.Expect(pod).NotTo(BeNil())                                               // want outerassert+fix
		require.NotNil(t, pod)                                                     // want outerassert
		ginkgo.By("looking", func() {
			Expect(pod).NotTo(BeNil()) // want outerassert+fix
		})
		for _, own := range pod.Finalizers {
			Expect(own).NotTo(BeEmpty()) // want outerassert
		}
	}).WithTimeout(time.Second).Should(Succeed())
	Eventually(ctx, func(Gomega) {
		Expect(c.Get(ctx, key, pod)).To(Succeed()) // want outerassert
	}).Should(Succeed())
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.NoErrorf(t, c.Get(ctx, key, pod), "reading") // want outerassert+fix
		require.New(t).NotNil(pod)                          // want outerassert
	}, time.Second, time.Millisecond)
	Eventually(polledTwice).Should(Succeed())
	Eventually(polledTwice).Should(Succeed())

	await.Pod(pod).Should(ctx, func(g Gomega) {
		Expect(pod.Name).NotTo(BeEmpty()) // want outerassert+fix
	})
	await.PodAt(key).ShouldBe(ctx, waiters.That(func(g Gomega, pod *corev1.Pod) {
		Expect(pod.Name).NotTo(BeEmpty()) // want outerassert+fix
	}))
	_ = waiter.Assert(func(own waiter.TestingT, pod *corev1.Pod) {
		require.NotEmpty(t, pod.Name) // want outerassert+fix
	})
	onlyUsedInside := NewWithT(t)
	await.Pod(pod).Should(ctx, func(g Gomega) {
		onlyUsedInside.Expect(pod.Name).NotTo(BeEmpty()) // want outerassert
	})
}

func polledTwice(g Gomega) {
	Expect(getPod()).NotTo(BeNil()) // want outerassert+fix
}

func notOuter(t *testing.T, pod *corev1.Pod) {
	Expect(c.Get(ctx, key, pod)).To(Succeed())
	Eventually(func(g Gomega) {
		g.Expect(c.Get(ctx, key, pod)).To(Succeed())
		same := g
		same.Expect(pod).NotTo(BeNil())
		ginkgo.DeferCleanup(func() { Expect(c.Delete(ctx, pod)).To(Succeed()) })
		Eventually(getPod).ShouldNot(BeNil())
		lookalike{}.Expect(pod).Should(nil)
	}).Should(Succeed())
	Consistently(func(g Gomega) { Expect(c.Get(ctx, key, pod)).To(Succeed()) }).Should(Succeed())
	await.Pod(pod).ShouldStay(ctx, time.Second, func(g Gomega) { Expect(pod).NotTo(BeNil()) })
	Eventually(func() bool { return Expect(c.Get(ctx, key, pod)).To(Succeed()) }).Should(BeTrue())
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		require.NoError(t, c.Get(ctx, key, pod))
		assert.New(t).NotNil(pod)
	}, time.Second, time.Millisecond)
	lookalike{}.Eventually(func(g Gomega) { Expect(pod).NotTo(BeNil()) }).Should(nil)
}
