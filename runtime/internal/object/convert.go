package object

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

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
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, converted); err != nil {
			return nil, explainMisfit(&unstructured.Unstructured{Object: content}, item, err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the client delivered a %T that is no %v: %w", obj, item, err)
	}
	return converted, nil
}

// explainMisfit prefers the words of the JSON decoder, which name the field.
func explainMisfit(obj *unstructured.Unstructured, item reflect.Type, cause error) error {
	if encoded, err := obj.MarshalJSON(); err == nil {
		cause = cmp.Or(json.Unmarshal(encoded, New(item)), cause)
	}
	return fmt.Errorf("%s does not fit its Go type: %w", cache.MetaObjectToName(obj), cause)
}
