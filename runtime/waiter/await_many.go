package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// Ready waits, on one deadline, until all the objects are ready at the same time. They may be of any
// kinds, typed or unstructured, and a kind's CRD may be among them. It reads only those names. A Job or
// Pod that has finished stays done when it is removed. A failure lists every object that is not ready.
func (a *Awaiter) Ready(ctx context.Context, objects ...Object) error {
	return a.describe(a.ready(ctx, objects))
}

func (a *Awaiter) ready(ctx context.Context, objects []Object) error {
	targets := a.targets(objects)
	ids, err := identifyAll(targets)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		return invalid(errors.New("Ready was given no objects; pass at least one"))
	}
	options, err := a.optionsFor(awaitReady)
	if err != nil {
		return err
	}
	ctx, cancel := bounded(ctx, &options, 0)
	defer cancel()
	if len(ids) == 1 {
		return targets[0].waitOn(ctx, ids[0], options, objectWait{helper: stateWait, state: "Ready", checks: []verdict.Check{ids[0].isReady}})
	}

	each := options
	each.Diagnose = nil
	calls := make([]objectCall, len(ids))
	for i, id := range ids {
		if calls[i], err = a.callOn(collector, id, each, []verdict.Check{id.isReady}); err != nil {
			return err
		}
	}
	last, err := collectAndWait(ctx, calls)
	showLast(targets, calls, last)
	if failure := new(Error); errors.As(err, &failure) {
		return options.diagnose(ctx, failure)
	}
	if err != nil {
		return err
	}
	return awaitCaches(ctx, calls)
}

func (id identity) isReady(obj object.Object) verdict.Verdict {
	switch doubt := id.given.isAheadOf(obj); {
	case doubt.Kind != verdict.NoDoubt:
		return doubt.Verdict()
	case obj.GetDeletionTimestamp() != nil && id.hasFinished(obj):
		return verdict.Yes()
	default:
		return id.kind.ready(obj)
	}
}

func (id identity) hasFinished(obj Object) bool {
	return readiness.HasFinishedWell(id.kind.gvk.GroupKind(), obj)
}

// collectAndWait is one Wait for calls of one name each. It returns the last version that each saw.
func collectAndWait(ctx context.Context, calls []objectCall) ([]Object, error) {
	c := NewCollector(ctx, CollectorOptions{})
	c.hasOnlyNames = true
	defer c.Stop()
	for _, call := range calls {
		if err := c.add(call.call, call.id.hasFinished); err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	err := c.Wait(ctx)
	last := make([]Object, len(calls))
	c.state.Lock()
	defer c.state.Unlock()
	for i, set := range c.rowSets {
		for _, r := range set.rows {
			last[i] = r.Object
		}
	}
	return last, err
}

func awaitCaches(ctx context.Context, calls []objectCall) error {
	for _, c := range calls {
		if err := c.awaitCache(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *Awaiter) targets(objects []Object) []awaitTarget {
	targets := make([]awaitTarget, len(objects))
	for i, obj := range objects {
		targets[i] = awaitTarget{Awaiter: a, obj: obj}
	}
	return targets
}

// showLast gives each caller's object the last version that its call saw, unless that is an older one.
func showLast(targets []awaitTarget, calls []objectCall, last []Object) {
	for i, obj := range last {
		if obj != nil && calls[i].id.given.isAheadOf(obj).Kind == verdict.NoDoubt {
			replace(targets[i].obj, obj)
		}
	}
}

func identifyAll(targets []awaitTarget) ([]identity, error) {
	ids := make([]identity, len(targets))
	for i, t := range targets {
		var err error
		if ids[i], err = t.identify(); err != nil && len(targets) > 1 {
			return nil, fmt.Errorf("%w (object %d of %d)", err, i+1, len(targets))
		} else if err != nil {
			return nil, err
		}
	}
	return ids, nil
}
