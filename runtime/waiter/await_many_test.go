package waiter_test

import (
	"context"
	"net/http/httptrace"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	return awaiterAs(t, s, corev1.SchemeGroupVersion)
}

func awaiterAs(t *testing.T, s *server, version schema.GroupVersion) *waiter.Awaiter {
	t.Helper()
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(version, &corev1.Pod{}, &corev1.PodList{})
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

func TestReadyKnowsWhatAnotherRunHasDeclared(t *testing.T) {
	bubble(t, "on a Pod that the default rule calls ready", func(t *testing.T, s *server) {
		// The group keeps the declaration, which is for the whole program, from other tests.
		gvk := schema.GroupVersionKind{Group: "declared.example.com", Version: "v1", Kind: "Pod"}
		kind := waiter.Kind[*corev1.Pod, *corev1.PodList]{GVK: gvk, States: map[string]podCondition{
			"Ready": waiter.ObjectInState[*corev1.Pod]("Ready", "when={.status.podIP}"),
		}}
		kind.Declare()
		pod := s.put("web", phase(corev1.PodSucceeded))
		later(t, func() { s.put("web", func(pod *corev1.Pod) { pod.Status.PodIP = "192.0.2.1" }) })
		endsAfter(t, time.Second, nil, func(ctx context.Context) error { return awaiterAs(t, s, gvk.GroupVersion()).Ready(ctx, pod) })
	})
}
