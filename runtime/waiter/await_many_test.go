package waiter_test

import (
	"context"
	"net/http/httptrace"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// answerRemotely does what tells a server's answer from a cache's.
func answerRemotely(ctx context.Context) {
	if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.GotFirstResponseByte != nil {
		trace.GotFirstResponseByte()
	}
}

// awaiterOn returns an Awaiter whose client can get and watch the server's Pods.
func awaiterOn(t *testing.T, s *server) *waiter.Awaiter {
	scheme := runtime.NewScheme()
	wantErr(t, corev1.AddToScheme(scheme), nil)
	return waiter.NewAwaiter(&waiter.AwaitClient{Scheme: scheme, Reader: &waiter.Reader{
		Get: func(ctx context.Context, key types.NamespacedName, into waiter.Object) error {
			answerRemotely(ctx)
			pod, err := s.Get(ctx, key.Name, metav1.GetOptions{})
			if err == nil {
				pod.DeepCopyInto(into.(*corev1.Pod))
			}
			return err
		},
		List: func(ctx context.Context, request waiter.ListRequest, into waiter.ObjectList) error {
			answerRemotely(ctx)
			pods, ok := into.(*corev1.PodList)
			if !ok {
				return nil // The search for root causes finds nothing else.
			}
			list, err := s.List(ctx, *request.Raw)
			if err == nil {
				list.DeepCopyInto(pods)
			}
			return err
		},
		Watch: func(ctx context.Context, request waiter.ListRequest, _ waiter.ObjectList) (watch.Interface, error) {
			return s.Watch(ctx, *request.Raw)
		},
	}}, none)
}

// Ready reads on one goroutine and concludes on another, so the test gives their race many rounds.
func TestReadyOnOneObjectStopsReadingOnceItHolds(t *testing.T) {
	const rounds = 100
	bubble(t, "ready at the first read", func(t *testing.T, s *server) {
		pod := s.put("web", phase(corev1.PodSucceeded)).DeepCopy()
		for range rounds {
			wantErr(t, awaiterOn(t, s).Ready(t.Context(), pod), nil)
		}
		if s.requests != rounds {
			t.Errorf("%d waits made %d requests", rounds, s.requests)
		}
	})
	for range rounds {
		bubble(t, "ready for one version", func(t *testing.T, s *server) {
			pod := s.put("web", phase(corev1.PodPending)).DeepCopy()
			later(t, func() {
				s.put("web", phase(corev1.PodSucceeded))
				s.put("web", phase(corev1.PodPending))
			})
			wantErr(t, awaiterOn(t, s).Ready(t.Context(), pod), nil)
			if pod.Status.Phase != corev1.PodSucceeded {
				t.Errorf("the variable holds phase %s, not the version that was ready", pod.Status.Phase)
			}
		})
	}
}
