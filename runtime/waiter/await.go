package waiter

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// defaultAwaitTimeout bounds a call of Await that has neither Options.Timeout nor a deadline.
const defaultAwaitTimeout = 30 * time.Second

// Awaiter is the behaviour of the Await type that --await generates. It is for generated code, and is
// safe for concurrent use.
type Awaiter struct {
	client *AwaitClient
	kinds  map[schema.GroupVersionKind]awaitedKind
	byType map[reflect.Type]awaitedKind
	// defaults apply wherever they can. An option in overrides that a call cannot honour is an error.
	defaults, overrides Options
}

// AwaitClient is a controller-runtime client without controller-runtime's types. Generated code fills it in.
type AwaitClient struct {
	Reader               *Reader
	Scheme               *runtime.Scheme
	Update, UpdateStatus func(ctx context.Context, obj Object) error
	Delete               func(ctx context.Context, obj Object, options *metav1.DeleteOptions) error
}

// AnyKind is a [*Kind] of any types. It is for generated code.
type AnyKind interface{ awaited() awaitedKind }

// awaitedKind is what Await needs to know of a kind, in the Go type that the caller uses for it.
type awaitedKind struct {
	kindInfo
	list  reflect.Type
	ready verdict.Check
	// declaresReady says that ready is from a marker.
	declaresReady bool
	// generated says that namespaced is known.
	generated bool
	// withholdsStatus says that the Go type has only the metadata of a kind whose readiness is in more than that.
	withholdsStatus bool
}

func (k *Kind[T, L]) awaited() awaitedKind {
	ready, declaresReady := k.States["Ready"]
	if ready == nil {
		ready = k.IsReady
	}
	return awaitedKind{kindInfo: k.info(), list: reflect.TypeFor[L](), ready: erase(prepend(ready, nil))[0], declaresReady: declaresReady, generated: true}
}

// declaredKinds has the kinds with a declared Ready in all of the program's generated code, by GVK.
var declaredKinds sync.Map

// Declare makes the kind's declared Ready known to an Await that another run of the generator wrote.
func (k *Kind[T, L]) Declare() { declaredKinds.LoadOrStore(k.GVK, k.awaited()) }

func (k awaitedKind) isSecret() bool { return k.gvk.Kind == "Secret" && k.gvk.Group == "" }

func (k awaitedKind) asUnstructured() awaitedKind {
	k.item = unstructuredItem
	k.list = unstructuredList
	return k
}

// hasStatus is false for a kind that the client's scheme does not know.
func (a *Awaiter) hasStatus(gvk schema.GroupVersionKind) bool {
	goType, known := a.client.Scheme.AllKnownTypes()[gvk]
	return known && field.Type(goType, "status") != nil
}

// NewAwaiter returns the Awaiter for some generated kinds. A nil client makes every call an error.
func NewAwaiter(client *AwaitClient, defaults Options, kinds ...AnyKind) *Awaiter {
	a := &Awaiter{client: client, defaults: defaults, kinds: map[schema.GroupVersionKind]awaitedKind{}, byType: map[reflect.Type]awaitedKind{}}
	for _, kind := range kinds {
		k := kind.awaited()
		a.kinds[k.gvk] = k
		a.byType[k.item] = k
	}
	return a
}

// With returns an Awaiter whose calls have these options too.
func (a *Awaiter) With(options Options) *Awaiter {
	if a == nil {
		return nil
	}
	with := *a
	with.overrides = options.over(a.overrides)
	return &with
}

var errNoAwaitClient = errors.New("Await has no client; pass one to NewAwait, once it has been made")

// gvkOf returns the kind of an object or a list.
func (a *Awaiter) gvkOf(obj runtime.Object) (schema.GroupVersionKind, error) {
	switch {
	case a == nil || a.client == nil:
		return schema.GroupVersionKind{}, errNoAwaitClient
	case field.IsNil(obj):
		return schema.GroupVersionKind{}, errors.New("the object is nil; pass a pointer to one that has a name, or to an empty list")
	}
	gvk := obj.GetObjectKind().GroupVersionKind()
	switch obj.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		if gvk.Kind == "" || gvk.Version == "" {
			return gvk, fmt.Errorf("the %T has no apiVersion and kind; call SetGroupVersionKind on it", obj)
		}
		return gvk, nil
	}
	gvks, _, err := a.client.Scheme.ObjectKinds(obj)
	if err != nil {
		return gvk, fmt.Errorf("%T is not in the client's scheme; add its API's AddToScheme to that scheme", obj)
	}
	if slices.Contains(gvks, gvk) {
		return gvk, nil
	}
	return gvks[0], nil
}

// kindOf returns obj's kind: generated, or else made up from the client's scheme.
func (a *Awaiter) kindOf(obj Object) (awaitedKind, error) {
	gvk, err := a.gvkOf(obj)
	if err != nil {
		return awaitedKind{}, err
	}
	item := reflect.TypeOf(obj)
	if k, ok := a.byType[item]; ok {
		return k, nil
	}
	generated, isGenerated := a.kinds[gvk]
	if declared, ok := declaredKinds.Load(gvk); ok && !isGenerated {
		generated, isGenerated = declared.(awaitedKind), true
	}
	if generated.item == item {
		return generated, nil
	}
	k := awaitedKind{
		kindInfo:  kindInfo{gvk: gvk, item: item, namespaced: generated.namespaced, status: status.Read},
		ready:     func(obj object.Object) verdict.Verdict { return readiness.Ready(gvk.GroupKind(), obj) },
		generated: isGenerated,
	}
	switch obj.(type) {
	case *unstructured.Unstructured:
		k.list = unstructuredList
		if isGenerated {
			k.ready = generated.readyOfUnstructured
		}
	case *metav1.PartialObjectMetadata:
		k.list = reflect.TypeFor[*metav1.PartialObjectMetadataList]()
		k.withholdsStatus = generated.declaresReady || a.hasStatus(gvk) && !readiness.HasOwnRule(gvk.GroupKind())
	default:
		list, err := a.client.Scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if err != nil {
			return k, fmt.Errorf("the client's scheme has no %sList; add it, or pass an unstructured object", gvk.Kind)
		}
		k.list = reflect.TypeOf(list)
	}
	return k, nil
}

func (k awaitedKind) readyOfUnstructured(obj object.Object) verdict.Verdict {
	typed, err := object.Convert(obj, k.item)
	if err != nil {
		return verdict.Of(false, err)
	}
	return k.ready(typed)
}

// optionsFor returns the options of one call.
func (a *Awaiter) optionsFor(h helper) (Options, error) {
	options := a.overrides.over(a.defaults.honouredBy(h))
	if err := options.validate(h); err != nil {
		return options, invalid(err)
	}
	options.Diagnose = a.withRootCauses(options.Diagnose)
	return options, nil
}

// errDefaultTimeout says where the limit comes from, since a Ginkgo spec's own timeout is no deadline of its context.
var errDefaultTimeout = errorLike(context.DeadlineExceeded, "%v (that is the default of %v; raise it with Within or Options.Timeout)",
	context.DeadlineExceeded, defaultAwaitTimeout)

// bounded moves the time limit of a call from its options to its context. A period comes on top.
func bounded(ctx context.Context, options *Options, period time.Duration) (context.Context, context.CancelFunc) {
	timeout, cause := options.Timeout, error(nil)
	options.Timeout = 0
	if _, hasDeadline := ctx.Deadline(); timeout == 0 && hasDeadline {
		return context.WithCancel(ctx)
	} else if timeout == 0 {
		timeout = defaultAwaitTimeout
		cause = errDefaultTimeout
	}
	return context.WithTimeoutCause(ctx, max(timeout+period+options.StableFor, timeout), cause) // The sum may overflow.
}

// withCause adds the cause of ctx's end to an error that it has led to.
func withCause(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case cause == nil, !errors.Is(err, ctx.Err()), errors.Is(err, cause):
		return err
	default:
		return errorLike(errors.Join(err, cause), "%s", strings.Replace(err.Error(), ctx.Err().Error(), cause.Error(), 1))
	}
}

func (a *Awaiter) bind(kind awaitedKind, namespace string) binding {
	client := &readerClient[ObjectList]{scopedReader{reader: *a.client.Reader, gvk: kind.gvk, namespace: namespace, list: kind.list}}
	return bindItem(client, kind.item)
}

// newCall is the way from Await to the helpers.
func (a *Awaiter) newCall(h helper, kind awaitedKind, namespace string, given objectVersion, selector Selector, options Options, checks []verdict.Check) (*call, *bypass, error) {
	bypass := a.newBypass(kind, namespace, given)
	b := a.bind(kind, namespace)
	b.source = bypass.source()
	c, err := newBoundCall(h, kind.kindInfo, b, selector, options, checks)
	if err == nil {
		c.config.PollQuicklyAtFirst = true
	}
	return c, bypass, err
}

// withBody returns the body that a call is to run, or nil if run is.
func (c *call) withBody(run func(TestingT), secret bool) *body {
	if run == nil {
		return nil
	}
	c.config.RunAhead = true
	return &body{run: run, secret: secret}
}
