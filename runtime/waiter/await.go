package waiter

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
	// description leads the text of each failure.
	description string
}

// AwaitClient is a controller-runtime client without controller-runtime's types. Generated code fills it in.
type AwaitClient struct {
	Reader               *Reader
	Scheme               *runtime.Scheme
	Update, UpdateStatus func(ctx context.Context, obj Object) error
	Delete               func(ctx context.Context, obj Object, options *metav1.DeleteOptions) error
	// Patch and PatchStatus send a JSON merge patch. The output of earlier releases leaves them nil.
	Patch, PatchStatus func(ctx context.Context, obj Object, patch []byte) error
}

// isFromEarlierRelease reports output that does not call ReadOptions, and so passes on no limit of a List.
func (c *AwaitClient) isFromEarlierRelease() bool { return c.Patch == nil }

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
func (a *Awaiter) newCall(h helper, kind awaitedKind, namespace string, selector Selector, options Options, checks []verdict.Check) (*call, *bypass, error) {
	bypass := a.newBypass(kind, namespace)
	b := a.bind(kind, namespace)
	b.source = bypass.source()
	c, err := newBoundCall(h, kind.kindInfo, b, selector, options, kind.adapt(checks))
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
