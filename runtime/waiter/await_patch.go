package waiter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilwait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/waiter-gen/waiter-gen/runtime/internal/mergepatch"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// patchBackoff starts quickly, for a conflict, and slows to a pace that suits a webhook that is down.
var patchBackoff = utilwait.Backoff{Duration: 2 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 8}

// patcher is one call of Patch or PatchStatus.
type patcher struct {
	awaitTarget
	id       identity
	options  Options
	ofStatus bool
	change   func(Object) error
	reader   *bypass
	// latest is what the variable is to have on return, if anything.
	latest Object
}

func (t awaitTarget) patch(ctx context.Context, ofStatus bool, change func(Object) error) error {
	id, err := t.identify()
	switch {
	case err != nil:
		return err
	case change == nil:
		return invalid(errNilChange)
	case t.client.isFromEarlierRelease():
		return invalid(errors.New("this Await was generated before Patch existed; run waiter-gen again"))
	}
	options, err := t.optionsFor(patching)
	if err != nil {
		return err
	}
	ctx, cancel := bounded(source.OnBehalfOfCaller(ctx), &options, 0)
	defer cancel()
	p := &patcher{awaitTarget: t, id: id, options: options, ofStatus: ofStatus, change: change, reader: t.newBypass(id.kind, id.key.Namespace)}
	err = p.run(ctx)
	t.showLast(id, p.latest)
	if err != nil {
		return fmt.Errorf("patching %s: %w", id, withCause(ctx, err))
	}
	return nil
}

func (p *patcher) run(ctx context.Context) error {
	var refusal error
	for backoff, attempts := patchBackoff, 0; ; attempts++ {
		again, err := p.attempt(ctx)
		switch {
		case err != nil && refusal != nil && errors.Is(err, ctx.Err()):
			return fmt.Errorf("%w after %d attempts; the last: %w", ctx.Err(), attempts, refusal)
		case !again:
			return err
		}
		refusal = err
		_ = pause(ctx, backoff.Step()) // The next attempt ends with the context.
	}
}

// attempt reads, changes and writes once. It reports whether another attempt may do better.
func (p *patcher) attempt(ctx context.Context) (again bool, _ error) {
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	stored, err := p.reader.getWhole(ctx, p.id.key.Name)
	if source.IsUnserved(err) {
		absent := awaitTarget{Awaiter: p.Awaiter, obj: p.id.blank()}
		if err := absent.waitOn(ctx, identity{kind: p.id.kind, key: p.id.key}, p.options, objectWait{helper: stateWait, state: "found"}); err != nil {
			return false, err
		}
		return true, nil
	} else if err != nil {
		return isPassing(err), err
	}
	before, err := p.reader.cache.Convert(stored)
	if err != nil {
		return false, err
	}
	if uid := p.options.UID; uid != "" && before.GetUID() != uid {
		return false, replacement(uid, before)
	}
	if doubt := p.id.given.isAheadOf(before); doubt.Kind != verdict.NoDoubt && p.reader.isBarred.Load() {
		return true, errors.New(doubt.Text) // On a cache's older copy, a change may seem to be none.
	}
	p.latest = before
	wanted := object.Clone(before)
	if err := p.change(wanted); err != nil {
		return false, err
	}
	patch, err := lockedPatch(stored, before, wanted)
	if patch == nil {
		return false, err
	}
	return p.write(ctx, patch, before, wanted)
}

func (p *patcher) write(ctx context.Context, patch []byte, before, wanted Object) (again bool, _ error) {
	send := p.client.Patch
	if p.ofStatus {
		send = p.client.PatchStatus
	}
	result := p.id.blank()
	_, err := source.Interruptibly(ctx, func() (struct{}, error) { return struct{}{}, send(ctx, result, patch) })
	if apierrors.IsNotFound(err) { // A missing subresource and a webhook can give that too.
		now, readErr := p.reader.get(ctx, p.id.key.Name)
		if readErr != nil || now.GetUID() != before.GetUID() {
			return true, err
		} else if p.ofStatus {
			return false, fmt.Errorf("the object exists, so its kind may have no status subresource; then use Patch: %w", err)
		}
	}
	if err != nil {
		return isPassing(err), err
	}
	p.latest = result
	return false, checkStored(before, wanted, result, p.ofStatus, "Patch")
}

// isPassing reports whether a request was refused for a reason that passes by itself.
func isPassing(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	code := status.Status().Code
	return code == http.StatusConflict || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
}

// lockedPatch returns nil if there is no change.
func lockedPatch(stored runtime.Object, before, wanted Object) ([]byte, error) {
	var contents [3]map[string]any
	for i, obj := range []runtime.Object{stored, before, wanted} {
		// An unstructured object may have been given an int or a []string, which only JSON makes comparable.
		encoded, err := json.Marshal(obj)
		if err == nil {
			err = utiljson.Unmarshal(encoded, &contents[i])
		}
		if err != nil {
			return nil, err
		}
	}
	patch := mergepatch.Between(contents[0], contents[1], contents[2])
	if len(patch) == 0 {
		return nil, nil
	}
	if err := unstructured.SetNestedField(patch, before.GetResourceVersion(), "metadata", "resourceVersion"); err != nil {
		return nil, err
	}
	return json.Marshal(patch)
}
