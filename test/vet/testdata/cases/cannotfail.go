package cases

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func cannotFail() {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	Eventually(func() error { return c.Create(ctx, pod) }).Should(HaveOccurred())                        // want cannotfail
	Eventually(func() error { return c.Create(ctx, pod) }).WithTimeout(time.Second).ShouldNot(Succeed()) // want cannotfail
	Eventually(func() error { return c.Create(ctx, pod.DeepCopy()) }).ShouldNot(BeNil())                 // want cannotfail
	Eventually(func(g Gomega) { g.Expect(c.Create(ctx, pod)).NotTo(Succeed()) }).Should(Succeed())       // want cannotfail
	Eventually(func(g Gomega) { g.Expect(c.Create(ctx, pod)).To(Succeed()) }).ShouldNot(Succeed())       // want cannotfail
	Eventually(c.Create).WithArguments(ctx, pod).Should(HaveOccurred())                                  // want cannotfail
	Eventually(func() error {
		fresh := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}
		return c.Create(ctx, fresh) // want cannotfail
	}).Should(HaveOccurred())
	require.Eventually(test, func() bool { return c.Create(ctx, pod) != nil }, time.Second, time.Millisecond) // want cannotfail
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		_, err := clientset.CoreV1().Pods("shop").Create(ctx, pod, metav1.CreateOptions{}) // want cannotfail
		return err != nil, nil
	})
}

func canFail(pod *corev1.Pod) {
	Eventually(func() error { return c.Create(ctx, pod) }).Should(Succeed())
	Eventually(func() error { return c.Create(ctx, pod) }).Should(MatchError(ContainSubstring("denied")))
	Eventually(func() bool { return apierrors.IsInvalid(c.Create(ctx, pod)) }).Should(BeTrue())
	Consistently(func() error { return c.Create(ctx, pod) }).Should(HaveOccurred())
	Eventually(func() error { return c.Create(ctx, pod, client.DryRunAll) }).Should(HaveOccurred())
	dry := client.NewDryRunClient(c)
	Eventually(func() error { return dry.Create(ctx, pod) }).Should(HaveOccurred())
	Eventually(func() error { return store{}.Create(ctx, pod) }).Should(HaveOccurred())
	Eventually(func() error {
		return c.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "web-"}})
	}).Should(HaveOccurred())
	Eventually(func() error {
		return c.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: rand.String(5)}})
	}).Should(HaveOccurred())
	Eventually(func() error {
		probe := pod.DeepCopy()
		err := c.Create(ctx, probe)
		_ = c.Delete(ctx, probe)
		return err
	}).Should(HaveOccurred())
	generated := &corev1.Pod{}
	generated.GenerateName = "web-"
	Eventually(func() error {
		_, err := clientset.CoreV1().Pods("shop").Create(ctx, generated, metav1.CreateOptions{})
		return err
	}).Should(HaveOccurred())

	var err error
	Eventually(func() error { err = c.Create(ctx, pod); return err }).Should(HaveOccurred())
	Expect(err).To(MatchError(ContainSubstring("denied")))
}
