package waiters_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	"example.com/user/waiters"
)

// The runtime knows some errors only by their wording (runtime/internal/source/errors.go). If one of them
// changes, the wait on it retries until its timeout.
func TestErrorPhrases(t *testing.T) {
	g, ctx, config := NewWithT(t), t.Context(), serverConfig(t)
	options := waiter.Options{Timeout: 20 * time.Second}
	direct, err := client.New(config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "phrases-"}}
	g.Expect(direct.Create(ctx, namespace)).To(Succeed())
	ns := namespace.Name
	g.Expect(direct.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "a"}})).To(Succeed())
	newCache := func(options cache.Options) cache.Cache {
		c, err := cache.New(config, options)
		g.Expect(err).NotTo(HaveOccurred())
		return c
	}
	started := func(c cache.Cache) cache.Cache {
		go func() { _ = c.Start(ctx) }() // A cache that does not start fails the waits.
		g.Expect(c.WaitForCacheSync(ctx)).To(BeTrue())
		return c
	}

	for phrase, reader := range map[string]client.Reader{
		"unknown namespace for the cache": started(newCache(cache.Options{DefaultNamespaces: map[string]cache.Config{"default": {}}})),
		"is not cached":                   started(newCache(cache.Options{ReaderFailOnMissingInformer: true})),
		"does not match the namespace":    client.NewNamespacedClient(direct, "default"),
	} {
		err := waiters.WaitForPodDeleted(ctx, waiters.PodClient(reader, ns), "a", options)
		g.Expect(err).To(MatchError(ContainSubstring(phrase)))
		g.Expect(err).NotTo(MatchError(context.DeadlineExceeded), phrase)
	}

	g.Expect(newCache(cache.Options{}).List(ctx, &corev1.PodList{})).To(MatchError(ContainSubstring("the cache is not started")))
	var page corev1.ConfigMapList
	g.Expect(started(newCache(cache.Options{})).List(ctx, &page, client.Limit(1))).To(Succeed())
	g.Expect(page.Continue).To(Equal("continue-not-supported"))

	limited := *config
	limited.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(0.001, 1)
	limited.RateLimiter.Accept()
	soon, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err = kubernetes.NewForConfigOrDie(&limited).CoreV1().ConfigMaps(ns).Get(soon, "a", metav1.GetOptions{})
	g.Expect(err).To(MatchError(ContainSubstring("rate limiter")))
	err = direct.Get(ctx, client.ObjectKey{Name: "a"}, &corev1.ConfigMap{})
	g.Expect(err).To(MatchError(ContainSubstring("an empty namespace may not be set")))
}
