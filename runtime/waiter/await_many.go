package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// Ready waits, on one deadline, until all the objects are ready at the same time. They may be of any
// kinds, typed or unstructured, and a kind's CRD may be among them. It needs rights only on those names. A Job or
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

	started := time.Now()
	each := options
	each.Diagnose = nil
	all := NewCollector(ctx, CollectorOptions{})
	all.hasOnlyNames = true
	defer all.Stop()
	sets := a.readTogether(ctx, ids)
	for _, set := range sets {
		if err := set.collect(a, all, each); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	err = all.Wait(ctx)
	all.state.Lock()
	for i, set := range sets {
		for _, r := range all.rowSets[i].rows {
			for _, at := range set.positions[r.Name] {
				targets[at].showLast(ids[at], r.Object)
			}
		}
	}
	all.state.Unlock()
	if failure := new(Error); errors.As(err, &failure) {
		failure.Elapsed = time.Since(started)
		return options.diagnose(ctx, failure)
	}
	for _, set := range sets {
		if err == nil {
			err = set.awaitCache(ctx)
		}
	}
	return err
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

// showLast gives the caller's object the last version that was seen, if any, unless that is an older one.
func (t awaitTarget) showLast(id identity, last Object) {
	if last != nil && id.given.isAheadOf(last).Kind == verdict.NoDoubt {
		replace(t.obj, last)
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
