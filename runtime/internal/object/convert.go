package object

import (
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
)

// Convert returns obj as the pointer type item. The watch of controller-runtime's fake delivers an
// object as it was stored, typed or unstructured, whichever was asked for.
func Convert(obj runtime.Object, item reflect.Type) (Object, error) {
	if field.IsNil(obj) {
		return nil, fmt.Errorf("the client delivered nil, not a %v", item)
	}
	if reflect.TypeOf(obj) == item {
		return obj.(Object), nil
	}
	_, fromUnstructured := obj.(runtime.Unstructured)
	if !fromUnstructured && item != reflect.TypeFor[*unstructured.Unstructured]() && item != reflect.TypeFor[*metav1.PartialObjectMetadata]() {
		return nil, fmt.Errorf("the client delivered a %T, not a %v", obj, item)
	}
	converted := New(item)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if u, ok := converted.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(content)
	} else if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, converted)
	}
	if err != nil {
		return nil, fmt.Errorf("the client delivered a %T that is no %v: %w", obj, item, err)
	}
	return converted, nil
}
