package cases

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/types"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/envtest/komega"
)

var _ = ginkgo.Describe("no read", func() {
	var pod *corev1.Pod
	ginkgo.BeforeEach(func() {
		pod = &corev1.Pod{}
		Expect(c.Create(ctx, pod)).To(Succeed())
	})
	ginkgo.It("sees the same", func() {
		Eventually(pod.Status.Phase).Should(Equal(corev1.PodRunning))        // want noread
		Consistently(pod.Finalizers, time.Second).Should(BeEmpty())          // want noread
		Eventually(pod.Status).Should(HaveField("Phase", corev1.PodRunning)) // want noread
		name := key
		await.Pod(pod).ShouldBe(ctx)
		Eventually(func() bool { return pod.Spec.NodeName == name.Name }).Should(BeTrue())                      // want noread
		Eventually(ctx, pod).Should(HaveField("Status.Phase", corev1.PodRunning))                               // want noread
		EventuallyWithOffset(1, c.Get(ctx, key, pod)).Should(Succeed())                                         // want noread
		Eventually(pod.GetLabels()).Should(HaveKey("app"))                                                      // want noread
		Eventually(pod.GetLabels).Should(HaveKey("app"))                                                        // want noread
		Eventually(func() corev1.PodPhase { return pod.Status.Phase }).Should(Equal(corev1.PodRunning))         // want noread
		Eventually(func(g Gomega) { g.Expect(pod.Status.Conditions).To(HaveLen(1)) }).Should(Succeed())         // want noread
		assert.Eventually(test, func() bool { return len(pod.Finalizers) == 0 }, time.Second, time.Millisecond) // want noread
		_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {           // want noread
			return pod.Status.PodIP != "", nil
		})
	})
})

func reads(done chan struct{}, buffer *gbytes.Buffer, custom types.GomegaMatcher, count *atomic.Int32) {
	pod := &corev1.Pod{}
	Eventually(done).Should(BeClosed())
	Eventually(ctx.Done()).Should(BeClosed())
	Eventually(buffer).Should(gbytes.Say("ready"))
	Eventually(count).Should(HaveField("Load()", BeEquivalentTo(1)))
	Eventually("/tmp/ready").Should(BeAnExistingFile())
	Eventually(pod).Should(custom)
	Eventually(pod).Should(And(Not(BeNil()), custom))
	Eventually(pod.Name).Should(WithTransform(func(string) error { return c.Get(ctx, key, pod) }, Succeed()))
	Eventually(komega.Object(pod)).Should(HaveField("Status.Phase", corev1.PodRunning))
	Eventually(getPod).ShouldNot(BeNil())
	Eventually(count.Load).Should(BeZero())
	Eventually(func(g Gomega) { g.Expect(pod).To(custom) }).Should(Succeed())
	Eventually(func() int { return len(done) }).Should(BeZero())
	Eventually(func() bool { return false }).Should(BeTrue())
	await.Pod(pod).Should(ctx, func(g Gomega) { g.Expect(pod.Name).NotTo(BeEmpty()) })
	lookalike{}.Eventually(pod.Name).Should(nil)

	tries := 0
	Eventually(func() int { tries++; return tries }).Should(Equal(3))
}

var setByController bool

func reconcile() { setByController = true }

func writtenElsewhere(subscribe func(func()), keep func(*int)) {
	var byGoroutine, byCallback bool
	var byPointer int
	var mu sync.Mutex
	pod := &corev1.Pod{}
	go func() { byGoroutine = true }()
	go c.Get(ctx, key, pod)
	subscribe(func() { byCallback = true })
	keep(&byPointer)
	Eventually(func() bool { return byGoroutine }).Should(BeTrue())
	Eventually(func() bool { return byCallback }).Should(BeTrue())
	Eventually(func() int { return byPointer }).Should(Equal(1))
	Eventually(func() bool { return setByController }).Should(BeTrue())
	Eventually(func() string { return pod.Name }).ShouldNot(BeEmpty())
	Eventually(pod).Should(HaveField("Name", "web"))
	Eventually(func() bool { mu.Lock(); defer mu.Unlock(); return byGoroutine }).Should(BeTrue())
}
