// Package manual has what the examples of docs/vet.md need. A test appends them.
package manual

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

var (
	ctx       context.Context
	k8sClient client.Client
	await     *waiters.Await
	key       client.ObjectKey
	pod       *corev1.Pod
	list      corev1.PodList
)

func _() {
	_, _ = apierrors.IsNotFound, time.Second
	Expect(k8sClient.Get(ctx, key, pod)).To(Succeed())
}
