package waiter_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func TestAnAwaitThatTimesOutSaysWhatItWaitedFor(t *testing.T) {
	says := func(t *testing.T, err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant it to say %q", err, want)
		}
	}
	bubble(t, "a state", func(t *testing.T, s *server) {
		web := waiter.AwaitObject(awaiterOn(t, s), s.put("web", phase(corev1.PodPending)).DeepCopy())
		says(t, web.Until(t.Context(), isReady), "Pod shop/web not Ready after 30s")
		says(t, web.Until(t.Context(), isReady, waiter.ObjectExists), "not in the wanted state")
		says(t, web.Until(t.Context(), running), "not Running")
		says(t, web.Until(t.Context(), waiter.Named("has an IP", running)), "not in the wanted state")
	})
	bubble(t, "an object that was deleted", func(t *testing.T, s *server) {
		web := waiter.AwaitObject(awaiterOn(t, s), s.put("web", phase(corev1.PodPending)).DeepCopy())
		later(t, func() { s.delete("web") })
		says(t, web.Until(t.Context(), isReady), "hint:    it was deleted")
	})
	bubble(t, "a status that went stale", func(t *testing.T, s *server) {
		web := waiter.AwaitObject(awaiterOn(t, s), s.put("web", func(pod *corev1.Pod) {
			pod.Generation = 1
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ObservedGeneration: 1}
		}).DeepCopy())
		later(t, func() { s.put("web", func(pod *corev1.Pod) { pod.Generation = 2 }) })
		says(t, web.Stays(t.Context(), 2*time.Second, running), "held for 2s of 2s; it cannot end while a condition cannot tell")
	})
}

func TestTheDefaultTimeoutSaysHowToRaiseIt(t *testing.T) {
	bubble(t, "with no deadline", func(t *testing.T, s *server) {
		err := waiter.AwaitObject(awaiterOn(t, s), s.put("web", nil)).Until(t.Context(), running)
		if wantErr(t, err, context.DeadlineExceeded); !strings.Contains(err.Error(), "the default of 30s; raise it with Within") {
			t.Errorf("got %v", err)
		}
	})
}

func TestABodyOnALargeListCostsLittleMoreThanACondition(t *testing.T) {
	const atFirst, more = 1100, 100
	allocated := func(wait func(*testing.T, waiter.ListHandle[*corev1.Pod], *corev1.PodList) error) (bytes uint64) {
		bubble(t, "", func(t *testing.T, s *server) {
			for i := range atFirst {
				s.put(fmt.Sprint("pod-", i), nil)
			}
			later(t, func() {
				for i := range more {
					s.put(fmt.Sprint("more-", i), nil)
					time.Sleep(time.Millisecond)
				}
			})
			var before, after runtime.MemStats
			var list corev1.PodList
			runtime.ReadMemStats(&before)
			wantErr(t, wait(t, waiter.AwaitList[*corev1.Pod](awaiterOn(t, s), &list, &waiter.ListRequest{Namespace: "shop", Raw: &metav1.ListOptions{}}), &list), nil)
			runtime.ReadMemStats(&after)
			bytes = after.TotalAlloc - before.TotalAlloc
		})
		return bytes
	}
	until := allocated(func(t *testing.T, pods waiter.ListHandle[*corev1.Pod], _ *corev1.PodList) error {
		return pods.Until(t.Context(), waiter.Exactly(atFirst+more))
	})
	body := allocated(func(t *testing.T, pods waiter.ListHandle[*corev1.Pod], list *corev1.PodList) error {
		return pods.Passes(t.Context(), func(t waiter.TestingT) {
			if len(list.Items) < atFirst+more {
				t.FailNow()
			}
		})
	})
	if t.Logf("%d bytes, and %d for Until", body, until); body > 5*until {
		t.Error("that is over five times as much")
	}
}
