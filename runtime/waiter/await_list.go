package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// ListHandle is a selection of objects under Await. Its methods replace the caller's list with all the
// selected objects, in order of namespace and name: before each run of a body, and on return, also on
// failure. In a list of more than 100, a body must not modify the items: later runs get the same copies.
//
// With neither [Options.Timeout] nor a deadline on the context, a call ends after 30 s.
type ListHandle[T Object] struct{ target awaitSelection }

// awaitSelection is a ListHandle without its type parameter.
type awaitSelection struct {
	*Awaiter
	list    ObjectList
	request *ListRequest
}

// AwaitList returns the handle for a list. It is for generated code. request is nil if one of the list options was.
func AwaitList[T Object](a *Awaiter, list ObjectList, request *ListRequest) ListHandle[T] {
	return ListHandle[T]{awaitSelection{Awaiter: a, list: list, request: request}}
}

// With adds options to the defaults. One that the call cannot honour is an error.
func (h ListHandle[T]) With(options Options) ListHandle[T] {
	h.target.Awaiter = h.target.With(options)
	return h
}

// Described makes each failure start with a description, which is shown for Secrets too.
func (h ListHandle[T]) Described(format string, args ...any) ListHandle[T] {
	h.target.Awaiter = h.target.Described(format, args...)
	return h
}

// Until waits until count is true of the selected objects, as [WaitForObjectList] does.
func (h ListHandle[T]) Until(ctx context.Context, count Count, conditions ...Condition[T]) error {
	return h.target.run(ctx, listWait, 0, count, erase(conditions), nil)
}

// Stays checks that count is true now and throughout the period, as [EnsureObjectList] does. The period
// comes on top of [Options.Timeout].
func (h ListHandle[T]) Stays(ctx context.Context, period time.Duration, count Count, conditions ...Condition[T]) error {
	return h.target.run(ctx, ensureList, period, count, erase(conditions), nil)
}

// Passes is [ObjectHandle.Passes] for the list.
func (h ListHandle[T]) Passes(ctx context.Context, body func(t TestingT)) error {
	if body == nil {
		return invalid(errNilBody)
	}
	return h.target.run(ctx, listWait, 0, AtLeast(0), nil, body)
}

// KeepsPassing is [ObjectHandle.KeepsPassing] for the list.
func (h ListHandle[T]) KeepsPassing(ctx context.Context, period time.Duration, body func(t TestingT)) error {
	if body == nil {
		return invalid(errNilBody)
	}
	return h.target.run(ctx, ensureList, period, AtLeast(0), nil, body)
}

func (s awaitSelection) run(ctx context.Context, h helper, period time.Duration, count Count, checks []verdict.Check, body func(TestingT)) error {
	return s.describe(s.wait(ctx, h, period, count, checks, body))
}

func (s awaitSelection) wait(ctx context.Context, h helper, period time.Duration, count Count, checks []verdict.Check, body func(TestingT)) error {
	kind, err := s.kindOfList(s.list)
	var selector Selector
	if err == nil {
		selector, err = selectorOf(s.request)
	}
	if err != nil {
		return invalid(err)
	}
	if err := validatePeriod(period); err != nil && h.ensures {
		return err
	}
	options, err := s.optionsFor(h)
	if err = cmp.Or(err, count.validate()); err != nil {
		return err
	}
	ctx, cancel := bounded(ctx, &options, period)
	defer cancel()
	c, bypass, err := s.newCall(h, kind, s.request.Namespace, objectVersion{}, selector, options, checks)
	if err != nil {
		return err
	}
	g := &awaitGoal{variable: &listVariable{into: s.list}, body: c.withBody(body, kind.isSecret())}
	if h.ensures {
		g.wait = newWait(ctx, c, period)
		g.goal = newEnsureListGoal(g.wait, count)
		return g.run(ctx)
	}
	g.wait = newWait(ctx, c, options.StableFor)
	g.goal = newListGoal(g.wait, count)
	if err := g.run(ctx); err != nil {
		return err
	}
	read := listing(metav1.ListOptions{LabelSelector: selector.Labels})
	if name := c.onlyName(); name != "" && (s.request.Namespace != "" || kind.generated && !kind.namespaced) {
		read = getting(name)
	}
	return bypass.awaitCache(ctx, read, nil)
}

// selectorOf turns controller-runtime's list options into a Selector.
func selectorOf(request *ListRequest) (Selector, error) {
	if request == nil {
		return Selector{}, errors.New("a list option is nil; leave it out")
	}
	raw := request.Raw
	selector := Selector{Labels: raw.LabelSelector, Fields: raw.FieldSelector}
	if *raw != (metav1.ListOptions{LabelSelector: raw.LabelSelector, FieldSelector: raw.FieldSelector}) {
		return selector, errors.New("a wait reads the whole selection, and cannot honour Limit, Continue or raw list options; pass only a namespace and selectors")
	}
	if request.Labels != nil {
		// MatchingLabels does not validate, and a comma in a value would become a second requirement.
		requirements, selectable := request.Labels.Requirements()
		if !selectable {
			return selector, errors.New("the label selector selects nothing; pass one that can match")
		}
		for _, r := range requirements {
			if _, err := labels.NewRequirement(r.Key(), r.Operator(), r.ValuesUnsorted()); err != nil {
				return selector, fmt.Errorf("label selector: %w; correct that label", err)
			}
		}
	}
	// One name needs only the rights on that name, and no index in a cache.
	if byField, err := fields.ParseSelector(selector.Fields); err == nil && len(byField.Requirements()) == 1 {
		if name, ok := byField.RequiresExactMatch(metav1.ObjectNameField); ok {
			selector.Names = []string{name}
			selector.Fields = ""
		}
	}
	return selector, nil
}
