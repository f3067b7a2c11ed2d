package cases

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

const (
	untyped               = 30
	typed   time.Duration = 30
	brief                 = 30 * time.Microsecond
)

func withoutUnit(pod *corev1.Pod, done func() bool, condition func(context.Context) (bool, error)) {
	options := waiter.Options{Timeout: 5}     // want nanoseconds
	options.StableFor = 2 * 60                // want nanoseconds
	_ = waiter.Options{PollInterval: untyped} // want nanoseconds
	_ = waiter.Options{Timeout: typed}        // want nanoseconds
	converted := time.Duration(5)
	_ = await.Pod(pod).Stays(ctx, converted)                                                                // want nanoseconds
	_ = waiters.EnsurePodState(ctx, clientset.CoreV1().Pods("shop"), "web", options, 5, waiters.PodIsReady) // want nanoseconds
	_ = await.Within(5)                                                                                     // want nanoseconds
	await.PodAt(key).Within(5).ShouldBe(ctx)                                                                // want nanoseconds
	_ = await.List(&corev1.PodList{}).Within(untyped)                                                       // want nanoseconds
	_ = await.PodAt(key).StaysGone(ctx, 5)                                                                  // want nanoseconds
	Eventually(done).WithTimeout(untyped).Should(BeTrue())                                                  // want nanoseconds
	assert.Eventually(test, done, 5, time.Millisecond)                                                      // want nanoseconds
	_ = wait.PollUntilContextTimeout(ctx, time.Second, 5, true, condition)                                  // want nanoseconds
}

func withUnit(seconds int, done func() bool, parse func(*time.Duration)) {
	options := waiter.Options{Timeout: 0, StableFor: untyped * time.Second, PollInterval: time.Nanosecond, FailureGrace: brief, HistoryLimit: 5}
	options.Timeout *= 2
	options.Timeout = time.Duration(seconds)
	options.Timeout = 5e9
	fromFlag := time.Duration(5)
	parse(&fromFlag)
	options.Timeout = fromFlag
	_ = await.Within(0).Described("after %s", time.Duration(5))
	_ = struct{ Timeout time.Duration }{Timeout: 5}
	Eventually(done, 5, 1).WithPolling(5).Should(BeTrue())
}
