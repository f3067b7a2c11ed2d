package waiter

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// quickReadOfOneName lets a read queue for two tokens at the default 5 QPS, and no more.
const quickReadOfOneName = 450 * time.Millisecond

// kindInfo is a Kind without its type parameters.
type kindInfo struct {
	gvk schema.GroupVersionKind
	// item is nil where the caller named no type.
	item       reflect.Type
	namespaced bool
	status     func(object.Object) status.View
}

// call holds the validated arguments of one call of a helper. It has no type parameters, so the code
// that uses it is compiled once and not for each kind.
type call struct {
	kindInfo
	helper    helper
	namespace string
	// scope is the namespace also of a client that does not tell, if that can be found out.
	scope    string
	selector Selector
	options  Options
	checks   []verdict.Check
	config   stream.Config
}

func newCall[L runtime.Object](h helper, kind kindInfo, client Client[L], selector Selector, options Options, checks []verdict.Check) (*call, error) {
	b, err := bind(client)
	if err != nil {
		return nil, cmp.Or(validateChecks(checks), invalid(err))
	}
	return newBoundCall(h, kind, b, selector, options, checks)
}

func newBoundCall(h helper, kind kindInfo, b binding, selector Selector, options Options, checks []verdict.Check) (*call, error) {
	if err := validateChecks(checks); err != nil {
		return nil, err
	}
	c := &call{kindInfo: kind, helper: h, selector: selector, options: options, checks: checks}
	if err := c.configure(b); err != nil {
		return nil, invalid(err)
	}
	return c, nil
}

func (c *call) configure(b binding) error {
	if c.item != nil && c.item != b.item {
		return fmt.Errorf("the client lists %v, not %v; pass a client for that type, or name the type that it lists", b.item, c.item)
	}
	if b.namespace != nil {
		c.namespace = *b.namespace
		if c.namespace == "" && c.namespaced && c.helper.named {
			return errors.New("the client has no namespace, so a name does not say which object is meant; give the client one")
		}
	}
	c.scope = cmp.Or(c.namespace, b.scope)
	if c.gvk.Kind == "" {
		c.gvk = readiness.KindOf(object.New(b.item))
	}
	if c.selector.Names != nil && len(c.selector.Names) == 0 {
		return errors.New("the selector's list of names is empty; leave it nil if you mean every name")
	}
	filter, err := stream.NewFilter(c.namespace, c.selector.Names, c.selector.Labels, c.selector.Fields)
	if err != nil {
		return err
	}
	c.selector.Names = filter.Names()
	var quickRead time.Duration
	if c.onlyName() != "" {
		quickRead = quickReadOfOneName
	}
	if c.helper.named || b.scope != "" { // For the first, a second object of the name ends the wait.
		filter.InOneNamespace()
	}
	// The other helpers conclude nothing from a resource that is not served.
	if c.helper.absenceDecides || c.options.UID != "" {
		b.source = b.source.Doubting(b.doubt(c.gvk, c.options.RequireServed))
	}
	c.config = stream.Config{
		Source:         b.source,
		Filter:         filter,
		GetFirst:       c.helper.getsFirst,
		QuickRead:      quickRead,
		KeepHistory:    c.helper.mustWatch || c.helper.ensures || c.options.StableFor > 0,
		MustWatch:      c.helper.mustWatch,
		RetryForbidden: c.options.RetryForbidden,
		PollInterval:   cmp.Or(c.options.PollInterval, defaultPollInterval),
		StallTimeout:   min(cmp.Or(c.options.StallTimeout, defaultStallTimeout), maxStallTimeout),
	}
	return c.options.validate(c.helper)
}

// onlyName returns the name, if the selector has exactly one.
func (c *call) onlyName() string {
	if len(c.selector.Names) != 1 {
		return ""
	}
	return c.selector.Names[0]
}

func byName(name string) Selector { return Selector{Names: []string{name}} }
