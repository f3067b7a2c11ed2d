package e2e

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	kubefake "k8s.io/client-go/kubernetes/fake"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrlfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

type (
	object     = *unstructured.Unstructured
	objectList = *unstructured.UnstructuredList
)

// appsScheme is small because the fakes take time in proportion to their scheme.
var appsScheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	if err := appsv1.AddToScheme(scheme); err != nil {
		panic(err)
	}
	return scheme
}()

// Each function below makes a client for one namespace of a server.

func typedClient(_ *testing.T, config *rest.Config, namespace string) waiter.Client[setList] {
	return appsv1client.NewForConfigOrDie(config).StatefulSets(namespace)
}

func dynamicClient(_ *testing.T, config *rest.Config, namespace string) waiter.Client[objectList] {
	return dynamic.NewForConfigOrDie(config).Resource(setResource).Namespace(namespace)
}

func watchingClient(t *testing.T, config *rest.Config, namespace string) waiter.Client[setList] {
	client, err := ctrlclient.NewWithWatch(config, ctrlclient.Options{})
	must(t, err)
	return waiters.StatefulSetClient(client, namespace)
}

func plainClient(t *testing.T, config *rest.Config, namespace string) waiter.Client[setList] {
	client, err := ctrlclient.New(config, ctrlclient.Options{})
	must(t, err)
	return waiters.StatefulSetClient(client, namespace)
}

// connect makes a store and a client that reads it.
type connect[L runtime.Object] = func(*testing.T) (*store, waiter.Client[L])

func onServer[L runtime.Object](p *plane, newClient func(*testing.T, *rest.Config, string) waiter.Client[L]) connect[L] {
	return func(t *testing.T) (*store, waiter.Client[L]) {
		s := p.store(t)
		return s, newClient(t, p.Config(), s.namespace)
	}
}

// throughCache reads from a manager's cache of all namespaces. A helper can know no more than
// the cache does, so each write returns once the cache has it.
func throughCache(p *plane, cache ctrlcache.Cache) connect[setList] {
	return func(t *testing.T) (*store, waiter.Client[setList]) {
		s := p.store(t)
		s.written = func(name string) { awaitCache(s, cache, name) }
		return s, waiters.StatefulSetClient(cache, s.namespace)
	}
}

func awaitCache(s *store, cache ctrlclient.Reader, name string) {
	s.t.Helper()
	var want string
	if obj, err := s.writer.Get(s.t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		must(s.t, err)
		want = obj.ResourceVersion
	}
	eventually(s.t, func() error {
		var cached appsv1.StatefulSet
		err := cache.Get(s.t.Context(), ctrlclient.ObjectKey{Namespace: s.namespace, Name: name}, &cached)
		if err = ctrlclient.IgnoreNotFound(err); err == nil && cached.ResourceVersion != want {
			err = fmt.Errorf("the cache has version %q of %s, want %q", cached.ResourceVersion, name, want)
		}
		return err
	})
}

const fakeNamespace = "shop"

func typedFake(t *testing.T) (*store, waiter.Client[setList]) {
	client := kubefake.NewSimpleClientset().AppsV1().StatefulSets(fakeNamespace)
	return &store{t: t, namespace: fakeNamespace, writer: client}, client
}

func dynamicFake(t *testing.T) (*store, waiter.Client[objectList]) {
	client := dynamicfake.NewSimpleDynamicClient(appsScheme).Resource(setResource).Namespace(fakeNamespace)
	return &store{t: t, namespace: fakeNamespace, writer: dynamicWriter{client, appsv1.SchemeGroupVersion}}, client
}

func controllerRuntimeFake(t *testing.T) (*store, waiter.Client[setList]) {
	client := ctrlfake.NewClientBuilder().WithScheme(appsScheme).Build()
	return &store{t: t, namespace: fakeNamespace, writer: controllerRuntimeWriter{client}}, waiters.StatefulSetClient(client, fakeNamespace)
}

type dynamicWriter struct {
	client  dynamic.ResourceInterface
	version schema.GroupVersion
}

func (w dynamicWriter) Get(ctx context.Context, name string, options metav1.GetOptions) (set, error) {
	return toTyped(w.client.Get(ctx, name, options))
}

func (w dynamicWriter) Create(ctx context.Context, obj set, options metav1.CreateOptions) (set, error) {
	obj.SetGroupVersionKind(w.version.WithKind("StatefulSet"))
	return toTyped(w.client.Create(ctx, toUnstructured(obj), options))
}

func (w dynamicWriter) Update(ctx context.Context, obj set, options metav1.UpdateOptions) (set, error) {
	return toTyped(w.client.Update(ctx, toUnstructured(obj), options))
}

func (w dynamicWriter) UpdateStatus(ctx context.Context, obj set, options metav1.UpdateOptions) (set, error) {
	return toTyped(w.client.UpdateStatus(ctx, toUnstructured(obj), options))
}

func (w dynamicWriter) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return w.client.Delete(ctx, name, options)
}

func toUnstructured(obj runtime.Object) object {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		panic(err)
	}
	return &unstructured.Unstructured{Object: content}
}

func toTyped(obj object, err error) (set, error) {
	typed := &appsv1.StatefulSet{}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
	}
	return typed, err
}

type controllerRuntimeWriter struct{ client ctrlclient.Client }

func (w controllerRuntimeWriter) Get(ctx context.Context, name string, _ metav1.GetOptions) (set, error) {
	obj := &appsv1.StatefulSet{}
	return obj, w.client.Get(ctx, ctrlclient.ObjectKey{Namespace: fakeNamespace, Name: name}, obj)
}

func (w controllerRuntimeWriter) Create(ctx context.Context, obj set, _ metav1.CreateOptions) (set, error) {
	return obj, w.client.Create(ctx, obj)
}

func (w controllerRuntimeWriter) Update(ctx context.Context, obj set, _ metav1.UpdateOptions) (set, error) {
	return obj, w.client.Update(ctx, obj)
}

func (w controllerRuntimeWriter) UpdateStatus(ctx context.Context, obj set, _ metav1.UpdateOptions) (set, error) {
	return obj, w.client.Status().Update(ctx, obj)
}

func (w controllerRuntimeWriter) Delete(ctx context.Context, name string, _ metav1.DeleteOptions) error {
	return w.client.Delete(ctx, &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: fakeNamespace, Name: name}})
}
