// Package helpers is a package of hand-written helpers, as many repos have.
package helpers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

type DatabaseInterface interface {
	Get(context.Context, string, metav1.GetOptions) (*dbv1.Database, error)
	List(context.Context, metav1.ListOptions) (*dbv1.DatabaseList, error)
}

func IsRunning(pod *corev1.Pod) (bool, error) { return pod.Status.Phase == corev1.PodRunning, nil }

// WaitForPodReady has a name that the ready family would generate.
func WaitForPodReady(ctx context.Context, client corev1client.PodInterface, name string) (*corev1.Pod, error) {
	return WaitForPodState(ctx, client, name, WaitForStateOptions{}, IsRunning)
}
