package helpers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

type WaitForStateOptions struct{ TolerateDelete bool }

func WaitForPodState(ctx context.Context, client corev1client.PodInterface, name string, options WaitForStateOptions, condition func(*corev1.Pod) (bool, error), more ...func(*corev1.Pod) (bool, error)) (*corev1.Pod, error) {
	return poll(ctx, client.Get, name, append(more, condition))
}

func WaitForPVCState(ctx context.Context, client corev1client.PersistentVolumeClaimInterface, name string, options WaitForStateOptions, condition func(*corev1.PersistentVolumeClaim) (bool, error), more ...func(*corev1.PersistentVolumeClaim) (bool, error)) (*corev1.PersistentVolumeClaim, error) {
	return poll(ctx, client.Get, name, append(more, condition))
}

func WaitForDatabaseState(ctx context.Context, client DatabaseInterface, name string, options WaitForStateOptions, condition func(*dbv1.Database) (bool, error), more ...func(*dbv1.Database) (bool, error)) (*dbv1.Database, error) {
	return poll(ctx, client.Get, name, append(more, condition))
}

func poll[T any](ctx context.Context, get func(context.Context, string, metav1.GetOptions) (T, error), name string, conditions []func(T) (bool, error)) (obj T, err error) {
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		if obj, err = get(ctx, name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		for _, condition := range conditions {
			if ok, err := condition(obj); !ok || err != nil {
				return false, err
			}
		}
		return true, nil
	})
	return obj, err
}
