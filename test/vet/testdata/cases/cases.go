// Package cases holds what each check must and must not report. It is compiled, with and without its fixes, but not run.
package cases

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

var (
	ctx       context.Context
	c         client.Client
	clientset kubernetes.Interface
	resource  dynamic.ResourceInterface
	await     *waiters.Await
	key       client.ObjectKey
	test      *testing.T
)

// store has a client's names, and lookalike those of Gomega and of Await.
type (
	store     struct{}
	lookalike struct{}
)

func (store) Get(context.Context, client.ObjectKey, client.Object) error { return nil }
func (store) List(context.Context, client.ObjectList) error              { return nil }
func (store) Create(context.Context, client.Object) error                { return nil }
func (store) Update(context.Context, client.Object) error                { return nil }

func (l lookalike) Eventually(any) lookalike                      { return l }
func (l lookalike) Expect(any) lookalike                          { return l }
func (lookalike) Should(any)                                      {}
func (lookalike) Until(context.Context) error                     { return nil }
func (lookalike) Update(context.Context, func(*corev1.Pod)) error { return nil }

func getPod() (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	err := c.Get(ctx, key, pod)
	return pod, err
}
