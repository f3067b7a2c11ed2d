package waiter_test

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// podAwait stands for the generated Await in the examples, since this module cannot import controller-runtime.
type podAwait struct{ awaiter *waiter.Awaiter }

func exampleAwait(objects ...runtime.Object) podAwait {
	pods := fake.NewClientset(objects...).CoreV1().Pods("shop")
	return podAwait{waiter.NewAwaiter(&waiter.AwaitClient{
		Scheme: scheme.Scheme,
		Reader: &waiter.Reader{
			Get: func(ctx context.Context, key types.NamespacedName, into waiter.Object) error {
				pod, err := pods.Get(ctx, key.Name, metav1.GetOptions{})
				return copyInto(into, pod, err)
			},
			List: func(ctx context.Context, _ waiter.ListRequest, into waiter.ObjectList) error {
				list, err := pods.List(ctx, metav1.ListOptions{})
				return copyInto(into, list, err)
			},
		},
		Patch: func(ctx context.Context, obj waiter.Object, patch []byte) error {
			pod, err := pods.Patch(ctx, obj.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
			return copyInto(obj, pod, err)
		},
	}, waiter.Options{})}
}

func copyInto(into, obj runtime.Object, err error) error {
	if err != nil {
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if u, ok := into.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(content)
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
}

func (a podAwait) Pod(pod *corev1.Pod) waiter.ObjectHandle[*corev1.Pod] {
	return waiter.AwaitObject(a.awaiter, pod)
}

func (a podAwait) PodAt(key types.NamespacedName) waiter.ObjectHandle[*corev1.Pod] {
	return waiter.AwaitName[*corev1.Pod](a.awaiter, key)
}

func (a podAwait) PodList(list *corev1.PodList) waiter.ListHandle[*corev1.Pod] {
	return waiter.AwaitList[*corev1.Pod](a.awaiter, list, &waiter.ListRequest{Namespace: "shop", Raw: &metav1.ListOptions{}})
}
