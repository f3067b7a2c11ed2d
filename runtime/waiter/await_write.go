package waiter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilwait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// conflictBackoff paces the attempts of an update. A cached client needs a moment to see the other write.
var conflictBackoff = utilwait.Backoff{Duration: 2 * time.Millisecond, Factor: 1.5, Jitter: 1, Steps: 12}

func (t awaitTarget) update(ctx context.Context, ofStatus bool, change func(Object)) error {
	id, err := t.identify()
	if err != nil {
		return err
	}
	if change == nil {
		return invalid(errNilChange)
	}
	options, err := t.optionsFor(updating)
	if err != nil {
		return err
	}
	ctx, cancel := bounded(source.OnBehalfOfCaller(ctx), &options, 0)
	defer cancel()
	reader := t.newBypass(id.kind, id.key.Namespace)

	var conflict error
	conflicts := 0
	err = ctx.Err()
	for backoff := conflictBackoff; ctx.Err() == nil; {
		var latest Object
		if latest, err = reader.get(ctx, id.key.Name); err == nil {
			err = t.updateOnce(ctx, id, options.UID, latest, ofStatus, change)
		}
		if !apierrors.IsConflict(err) {
			break
		}
		conflict = err
		conflicts++
		_ = pause(ctx, backoff.Step()) // The loop ends with the context.
	}
	switch {
	case ctx.Err() != nil && conflict != nil && err != nil:
		return fmt.Errorf("updating %s: %w after %d conflicts; the last: %w", id, withCause(ctx, ctx.Err()), conflicts, conflict)
	case err != nil:
		return fmt.Errorf("updating %s: %w", id, withCause(ctx, err))
	default:
		return nil
	}
}

var errNilChange = errors.New("the change is nil; pass a function that changes the object")

func (t awaitTarget) updateOnce(ctx context.Context, id identity, uid types.UID, latest Object, ofStatus bool, change func(Object)) error {
	if uid != "" && latest.GetUID() != uid {
		return replacement(uid, latest)
	}
	write := t.client.Update
	if ofStatus {
		write = t.client.UpdateStatus
	}
	// After a failure the variable holds no change, and nothing older than it had: a later wait goes by its version.
	unchanged := latest
	if id.given.isAheadOf(latest).Kind != verdict.NoDoubt {
		unchanged = object.Clone(t.obj)
	}
	// change gets the caller's own object, so that it may use either its argument or that variable.
	replace(t.obj, latest)
	change(t.obj)
	wanted, stored := object.Clone(t.obj), object.Clone(t.obj)
	if _, err := source.Interruptibly(ctx, func() (struct{}, error) { return struct{}{}, write(ctx, stored) }); err != nil {
		replace(t.obj, unchanged)
		return err
	}
	replace(t.obj, stored)
	return checkStored(latest, wanted, stored, ofStatus, "Update")
}

// checkStored returns an error if the server has ignored a part of a write because it went to the wrong
// subresource. An update sends every part, so it is at fault only if no change was stored.
func checkStored(before, wanted, stored Object, ofStatus bool, method string) (err error) {
	was, want, is := partsOf(before), partsOf(wanted), partsOf(stored)
	for _, part := range slices.Concat(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(want))) {
		switch isIgnored := reflect.DeepEqual(is[part], was[part]) && (part == "status") != ofStatus; {
		case reflect.DeepEqual(want[part], was[part]):
		case !isIgnored && method == "Update":
			return nil
		case isIgnored && ofStatus:
			err = fmt.Errorf("the server ignored the change to %s; make that with %s", part, method)
		case isIgnored:
			err = fmt.Errorf("the server ignored the change to the status; make that with %sStatus", method)
		}
	}
	return err
}

// partsOf returns the top-level fields of an object, with those of its metadata that a change may set.
func partsOf(obj Object) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // One that does not convert has no parts.
	parts := map[string]any{}
	for name, value := range content {
		if name != "metadata" && name != "apiVersion" && name != "kind" {
			parts[name] = value
		}
	}
	metadata, _ := content["metadata"].(map[string]any)
	for _, name := range []string{"labels", "annotations", "finalizers", "ownerReferences"} {
		parts["metadata."+name] = metadata[name]
	}
	return parts
}
