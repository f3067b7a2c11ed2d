package cases

import (
	"context"
	"errors"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	k8serrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest/komega"
)

func anyError(pod *corev1.Pod) {
	Eventually(func() error { return c.Get(ctx, key, pod) }).Should(HaveOccurred())                  // want anyerror+fix
	Consistently(func() error { return c.Get(ctx, key, pod) }, time.Second).Should(Not(Succeed()))   // want anyerror+fix
	Eventually(c.Get).WithContext(ctx).WithArguments(key, pod).ShouldNot(Succeed())                  // want anyerror+fix
	Eventually(komega.Get(pod)).ShouldNot(Succeed())                                                 // want anyerror+fix
	Eventually(func() bool { return c.Get(ctx, key, pod) == nil }).Should(BeFalse())                 // want anyerror+fix
	Eventually(func(g Gomega) { g.Expect(c.Get(ctx, key, pod)).To(Succeed()) }).ShouldNot(Succeed()) // want anyerror
	require.Eventually(test, func() bool {
		_, err := resource.Get(ctx, "web", metav1.GetOptions{}) // want anyerror+fix
		return err != nil
	}, time.Second, time.Millisecond)
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		if _, err := clientset.CoreV1().Pods("shop").Get(ctx, "web", metav1.GetOptions{}); err != nil { // want anyerror
			return true, nil
		}
		return false, nil
	})
	Eventually(func() error {
		_, err := getPod() // want anyerror
		return err
	}).Should(HaveOccurred())
	Eventually(func() int {
		var pods corev1.PodList
		if err := c.List(ctx, &pods); err != nil { // want anyerror
			return 0
		}
		return len(pods.Items)
	}).Should(BeZero())
	Eventually(func() []corev1.Pod {
		pods, _ := clientset.CoreV1().Pods("shop").List(ctx, metav1.ListOptions{}) // want anyerror
		return pods.Items
	}).Should(BeEmpty())
}

func particularError(pod *corev1.Pod, isGone func(error) bool) {
	Eventually(func() error { return c.Get(ctx, key, pod) }).Should(Succeed())
	Eventually(func() error { return c.Get(ctx, key, pod) }).Should(MatchError(k8serrors.IsNotFound, "IsNotFound"))
	Eventually(func() bool { return k8serrors.IsNotFound(c.Get(ctx, key, pod)) }).Should(BeTrue())
	Eventually(func() bool { return k8serrors.IsForbidden(c.Get(ctx, key, pod)) }).Should(BeTrue())
	Eventually(func() bool { return isGone(c.Get(ctx, key, pod)) }).Should(BeTrue())
	Eventually(func() bool { err := c.Get(ctx, key, pod); return err != nil && client.IgnoreNotFound(err) == nil }).Should(BeTrue())
	Eventually(func() error { return store{}.Get(ctx, key, pod) }).Should(HaveOccurred())
	Eventually(func() error {
		if err := c.Get(ctx, key, pod); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("still there")
	}).Should(Succeed())
	Eventually(func() (bool, error) { err := c.Get(ctx, key, pod); return err != nil, err }).Should(BeTrue())
	Eventually(func() int {
		var pods corev1.PodList
		if err := c.List(ctx, &pods); err != nil {
			return -1
		}
		return len(pods.Items)
	}).Should(BeZero())
	Eventually(func() error { return c.List(ctx, &corev1.PodList{}) }).ShouldNot(Succeed())
	Eventually(countOrFail).Should(BeZero())
	Eventually(func() int { return countOrFail() }).Should(BeZero())

	var err error
	Eventually(func() error { err = c.Get(ctx, key, pod); return err }).Should(HaveOccurred())
	Expect(k8serrors.IsNotFound(err)).To(BeTrue())
}

func countOrFail() int {
	var pods corev1.PodList
	if c.List(ctx, &pods) != nil {
		ginkgo.Fail("cannot list")
		return 0
	}
	return len(pods.Items)
}
