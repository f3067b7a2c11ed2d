package waiter

import (
	"context"
	"fmt"
	"reflect"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// Reader is a controller-runtime client without controller-runtime's types, which this module
// must not import. Generated code fills it in. List is required, the rest may be nil.
type Reader struct {
	Get      func(ctx context.Context, key types.NamespacedName, into Object) error
	List     func(ctx context.Context, request ListRequest, into ObjectList) error
	Watch    func(ctx context.Context, request ListRequest, into ObjectList) (watch.Interface, error)
	Informer func(ctx context.Context, obj Object) (Informer, error)
	// Mapper tells a version that is not served from a CRD that is not installed.
	Mapper func() meta.RESTMapper
}

// ObjectList is a pointer to a list of API objects.
type ObjectList interface {
	metav1.ListInterface
	runtime.Object
}

// ListRequest is what a [Reader] lists or watches. The field selector is only in Raw: there a real
// client sends it, while a fake or a cache, which would need an index, ignores it.
type ListRequest struct {
	Namespace string
	Labels    labels.Selector
	Raw       *metav1.ListOptions
}

// ReadOptions returns controller-runtime's options for a read by a [Reader], after setting those that only
// some of its releases have. It is for generated code.
func ReadOptions[O any](ctx context.Context, options *O) *O {
	// Otherwise a client with EnableReadYourWritesConsistency starts an informer even for a read that it does not cache.
	if skip := reflect.ValueOf(options).Elem().FieldByName("DisableReadYourWritesConsistency"); skip.IsValid() {
		skip.SetBool(source.IsPastCache(ctx))
	}
	return options
}

// Informer is the part of a shared informer that a [Reader] offers.
type Informer interface {
	AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)
	RemoveEventHandler(handle cache.ResourceEventHandlerRegistration) error
}

// readerClient is the Client for one kind and namespace of a Reader.
type readerClient[L runtime.Object] struct{ scopedReader }

func (c *readerClient[L]) List(ctx context.Context, options metav1.ListOptions) (L, error) {
	list, err := c.read(ctx, options)
	typed, _ := list.(L)
	return typed, err
}

type scopedReader struct {
	reader    Reader
	gvk       schema.GroupVersionKind
	namespace string
	list      reflect.Type
	// inReach is set once checkNamespace has passed.
	inReach atomic.Bool
	// hasNamespaces is set once readClusterScoped has seen an object in one.
	hasNamespaces atomic.Bool
	// leftCache is set once the client has turned out to have a cache.
	leftCache atomic.Bool
}

func listKind(item schema.GroupVersionKind) schema.GroupVersionKind {
	return item.GroupVersion().WithKind(item.Kind + "List")
}

// setKind names the kind of an object whose Go type does not. controller-runtime maps it by that.
func setKind(obj runtime.Object, gvk schema.GroupVersionKind) {
	switch obj.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		obj.GetObjectKind().SetGroupVersionKind(gvk)
	}
}

func (r *scopedReader) newObject(item reflect.Type) Object {
	obj := object.New(item)
	setKind(obj, r.gvk)
	return obj
}

func (r *scopedReader) prepare(options metav1.ListOptions) (ListRequest, ObjectList, error) {
	list, ok := reflect.New(r.list.Elem()).Interface().(ObjectList)
	if !ok {
		return ListRequest{}, nil, fmt.Errorf("%v has no list metadata; embed metav1.ListMeta in it", r.list)
	}
	setKind(list, listKind(r.gvk))
	selector, err := labels.Parse(options.LabelSelector)
	return ListRequest{Namespace: r.namespace, Labels: selector, Raw: &options}, list, err
}

func (r *scopedReader) read(ctx context.Context, options metav1.ListOptions) (ObjectList, error) {
	request, list, err := r.prepare(options)
	if err == nil {
		err = confirmingNoMatch(func() error { return r.reader.List(ctx, request, list) })
	}
	if err != nil || r.namespace == "" {
		return list, err
	}
	if meta.LenList(list) == 0 && list.GetResourceVersion() == "" && r.isClusterScoped() {
		// A client ignores the namespace of such a kind, but a cache or a fake finds nothing in it.
		request.Namespace = ""
		return list, r.reader.List(ctx, request, list)
	}
	if meta.LenList(list) == 0 && r.reader.Informer != nil && !r.hasNamespaces.Load() {
		return r.readClusterScoped(ctx, options, list)
	}
	return list, r.checkNamespace(ctx)
}

// readClusterScoped asks a cache, which offers no mapper, for the objects of no namespace. If the
// kind turns out to have namespaces, the result is empty, and the question is not asked again.
func (r *scopedReader) readClusterScoped(ctx context.Context, options metav1.ListOptions, empty ObjectList) (ObjectList, error) {
	request, list, err := r.prepare(options)
	if err != nil {
		return nil, err
	}
	request.Namespace = ""
	if err := r.reader.List(ctx, request, list); err != nil {
		return nil, err
	}
	items, err := meta.ExtractList(list)
	if err != nil || len(items) == 0 {
		return empty, err
	}
	if first, ok := items[0].(metav1.Object); ok && first.GetNamespace() == "" {
		return list, nil
	}
	r.hasNamespaces.Store(true)
	return empty, nil
}

// checkNamespace finds out whether a List has ignored the namespace. That of NewNamespacedClient lists
// its own in silence, while its Get refuses any other. A Get of no name reaches no server.
func (r *scopedReader) checkNamespace(ctx context.Context) error {
	if r.reader.Get == nil || r.reader.Watch != nil || r.reader.Informer != nil || r.inReach.Load() {
		return nil // That wrapper can neither watch nor inform.
	}
	item, err := itemType(r.list)
	if err != nil {
		return err
	}
	if err := r.reader.Get(ctx, types.NamespacedName{Namespace: r.namespace}, r.newObject(item)); source.IsOutOfReach(err) {
		return err
	}
	r.inReach.Store(true)
	return nil
}

// informer reads through the cache first. Only a read knows of DefaultNamespaces and
// ReaderFailOnMissingInformer: GetInformer would return an informer that sees nothing, or start one.
func (r *scopedReader) informer(ctx context.Context, item reflect.Type) (source.Informer, error) {
	request, list, err := r.prepare(metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	request.Labels = labels.Nothing() // So that the cache copies no object.
	err = confirmingNoMatch(func() error { return r.reader.List(ctx, request, list) })
	if err != nil && !source.IsCacheNotStarted(err) {
		return nil, err
	}
	return r.reader.Informer(ctx, r.newObject(item))
}

var (
	unstructuredItem = reflect.TypeFor[*unstructured.Unstructured]()
	unstructuredList = reflect.TypeFor[*unstructured.UnstructuredList]()
)

// convertMetadata keeps the kind, which a watch's events lack, and which metadata has nowhere else.
func (r *scopedReader) convertMetadata(raw runtime.Object) (object.Object, error) {
	obj, err := object.Convert(raw, reflect.TypeFor[*metav1.PartialObjectMetadata]())
	if err != nil {
		return nil, err
	}
	metadata := *obj.(*metav1.PartialObjectMetadata)
	metadata.SetGroupVersionKind(r.gvk)
	return &metadata, nil
}

// complete adds to a binding whatever else the reader can do.
func (r *scopedReader) complete(b *binding) {
	item := b.item
	b.namespace = &r.namespace
	b.version = r.gvk.GroupVersion()
	b.servedElsewhere = r.servedElsewhere
	if item == reflect.TypeFor[*metav1.PartialObjectMetadata]() {
		b.source.Convert = r.convertMetadata
	}
	b.source.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if r.leftCache.Load() {
			return (&scopedReader{reader: r.reader, gvk: r.gvk, namespace: r.namespace, list: unstructuredList}).read(source.PastCache(ctx), options)
		}
		return r.read(ctx, options)
	}
	if r.reader.Get != nil {
		b.source.Get = func(ctx context.Context, name string) (runtime.Object, error) {
			obj := r.newObject(item)
			if r.leftCache.Load() {
				obj = r.newObject(unstructuredItem)
				ctx = source.PastCache(ctx)
			}
			key := types.NamespacedName{Namespace: r.namespace, Name: name}
			return obj, confirmingNoMatch(func() error { return r.reader.Get(ctx, key, obj) })
		}
	}
	switch {
	case r.reader.Watch != nil:
		// A client sends unstructured reads to the server, unless it was told to cache those too.
		b.source.LeaveCache = func() { r.leftCache.Store(true) }
		b.source.Watch = func(ctx context.Context, options metav1.ListOptions) (w watch.Interface, err error) {
			request, list, err := r.prepare(options)
			if err != nil {
				return nil, err
			}
			err = confirmingNoMatch(func() (err error) {
				w, err = r.reader.Watch(ctx, request, list)
				return err
			})
			return w, err
		}
	case r.reader.Informer != nil:
		b.source.Informer = func(ctx context.Context) (source.Informer, error) { return r.informer(ctx, item) }
	}
}
