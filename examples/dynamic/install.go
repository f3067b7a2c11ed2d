// Package dynamic waits on objects for which it has no Go types and no
// generated code.
package dynamic

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// Install creates an object of any kind and waits until it is ready: by the
// built-in rule for its kind, or else by its conditions.
func Install(ctx context.Context, resource dynamic.ResourceInterface, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	created, err := resource.Create(ctx, obj, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return waiter.WaitForObjectReady[*unstructured.Unstructured](ctx, resource, created.GetName(), waiter.Options{UID: created.GetUID()})
}
