package waiter

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// Object is a pointer to an API object, typed or unstructured.
type Object interface {
	metav1.Object
	runtime.Object
}

// Client reads one resource whose list type is L. A typed clientset's Pods(namespace) and the
// dynamic client's Resource(gvr).Namespace(namespace) are Clients as they are, and a generated
// PodClient makes one from a controller-runtime client.
//
// Watch and Get methods with client-go's signatures are used when present.
type Client[L runtime.Object] interface {
	List(ctx context.Context, options metav1.ListOptions) (L, error)
}

// binding is what can be learnt from a client without a request.
type binding struct {
	source source.Source
	// item is the pointer type of the list's items.
	item reflect.Type
	// namespace is nil if the client does not tell.
	namespace *string
	// scope is the namespace of a dynamic client that has one.
	scope string
	// version is empty if the client does not tell.
	version schema.GroupVersion
	// servedElsewhere is nil if the client cannot look for other versions of its kind.
	servedElsewhere source.Doubt
}

func bind[L runtime.Object](client Client[L]) (binding, error) {
	if field.IsNil(client) {
		return binding{}, errors.New("the client is nil; pass one for the resource, such as clientset.CoreV1().Pods(namespace)")
	}
	item, err := itemType(reflect.TypeFor[L]())
	if err != nil {
		return binding{}, err
	}
	return bindItem(client, item), nil
}

// bindItem is bind for a client whose list type does not tell its items.
func bindItem[L runtime.Object](client Client[L], item reflect.Type) binding {
	b := binding{item: item}
	b.source.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	}
	b.discover(client)
	b.source.NoNamespace = b.namespace != nil && *b.namespace == ""
	return b
}

// discover finds the optional methods of a client.
func (b *binding) discover(client any) {
	item := b.item
	b.source.Convert = func(obj runtime.Object) (object.Object, error) { return object.Convert(obj, item) }
	b.source.Get = getter(client, item)
	if c, ok := client.(interface {
		Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
	}); ok {
		b.source.Watch = c.Watch
	}
	var namespace string
	switch c := client.(type) {
	case interface{ complete(*binding) }:
		c.complete(b)
		return
	case interface{ GetNamespace() string }: // Typed clientsets.
		namespace = c.GetNamespace()
	case interface{ Namespace() string }: // Their fakes.
		namespace = c.Namespace()
	default:
		b.version, b.scope = scopeOf(reflect.ValueOf(client), 0)
		return
	}
	b.namespace = &namespace
}

func itemType(list reflect.Type) (reflect.Type, error) {
	if list.Kind() == reflect.Pointer && list.Elem().Kind() == reflect.Struct {
		if items, ok := list.Elem().FieldByName("Items"); ok && items.Type.Kind() == reflect.Slice {
			item := items.Type.Elem()
			if item.Kind() != reflect.Pointer {
				item = reflect.PointerTo(item)
			}
			if item.Implements(reflect.TypeFor[Object]()) {
				return item, nil
			}
		}
	}
	return nil, fmt.Errorf("%v has no Items that are API objects; pass a client whose List returns a list type such as *corev1.PodList", list)
}

// getter returns the client's Get, or nil. It takes reflection: WaitForObjectDeleted has no type
// parameter for the result, and the dynamic client's Get is variadic.
func getter(client any, item reflect.Type) func(context.Context, string) (runtime.Object, error) {
	get := reflect.ValueOf(client).MethodByName("Get")
	if !get.IsValid() {
		return nil
	}
	signature := get.Type()
	required := signature.NumIn()
	if signature.IsVariadic() {
		required--
	}
	if required != 3 || signature.In(0) != reflect.TypeFor[context.Context]() ||
		signature.In(1) != reflect.TypeFor[string]() || signature.In(2) != reflect.TypeFor[metav1.GetOptions]() ||
		signature.NumOut() != 2 || signature.Out(0) != item || signature.Out(1) != reflect.TypeFor[error]() {
		return nil
	}
	return func(ctx context.Context, name string) (runtime.Object, error) {
		results := get.Call([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(name), reflect.ValueOf(metav1.GetOptions{})})
		obj, _ := results[0].Interface().(runtime.Object)
		err, _ := results[1].Interface().(error)
		return obj, err
	}
}

// as returns obj as a T, or the zero T for nil.
func as[T Object](obj Object) T {
	typed, _ := obj.(T)
	return typed
}
