package waiter

import (
	"context"
	"errors"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// ObjectHandle is one object under Await. Its methods replace the caller's object with the latest
// version, before each judgement and on return, also on failure. So conditions may read that variable,
// and an update can follow. A handle from a method such as PodAt has no variable: it stands for a name,
// whichever object has that, and may be shared among goroutines.
//
// With neither [Options.Timeout] nor a deadline on the context, a call ends after 30 s.
type ObjectHandle[T Object] struct{ target awaitTarget }

// AwaitObject returns the handle for obj. It is for generated code.
func AwaitObject[T Object](a *Awaiter, obj T) ObjectHandle[T] {
	return ObjectHandle[T]{awaitTarget{Awaiter: a, obj: obj}}
}

// AwaitName returns the handle for a name. It is for generated code.
func AwaitName[T Object](a *Awaiter, key types.NamespacedName) ObjectHandle[T] {
	return ObjectHandle[T]{awaitTarget{Awaiter: a, obj: object.New(reflect.TypeFor[T]()), at: &key, isName: true}}
}

// AwaitVersion is [ObjectHandle.Until], and returns a copy of the version that passed. It is for generated code.
func AwaitVersion[T Object](ctx context.Context, h ObjectHandle[T], conditions ...Condition[T]) (passed T, _ error) {
	wait := objectWait{helper: stateWait, checks: erase(conditions)}
	if len(conditions) == 0 {
		wait.state = "found"
	}
	err := h.target.run(func(t awaitTarget) error {
		err := t.wait(ctx, wait)
		if err == nil {
			passed = as[T](object.Clone(t.obj))
		}
		return err
	})
	return passed, err
}

// At names the object, for a variable that is still empty.
func (h ObjectHandle[T]) At(key types.NamespacedName) ObjectHandle[T] {
	h.target.at = &key
	return h
}

// With adds options to the defaults. One that the call cannot honour is an error.
func (h ObjectHandle[T]) With(options Options) ObjectHandle[T] {
	h.target.Awaiter = h.target.With(options)
	return h
}

// Described makes each failure start with a description, which is shown for a Secret too.
func (h ObjectHandle[T]) Described(format string, args ...any) ObjectHandle[T] {
	h.target.Awaiter = h.target.Described(format, args...)
	return h
}

// Until waits until the object exists and all conditions hold on one version of it. It follows the name
// through deletion and re-creation, unless [Options.UID] is set. While the UID is that of the object
// passed in, older versions are passed over.
func (h ObjectHandle[T]) Until(ctx context.Context, conditions ...Condition[T]) error {
	_, err := AwaitVersion(ctx, h, conditions...)
	return err
}

// UntilEvent waits for an Event about this object, from either Event API and of any age. It goes by the
// variable's UID, or without one by that of the object that has the name. A failure lists the object's Events.
func (h ObjectHandle[T]) UntilEvent(ctx context.Context, like EventLike) error {
	return h.target.run(func(t awaitTarget) error { return t.untilEvent(ctx, like) })
}

// Stays checks that the object exists, and that all conditions hold, now and throughout the period.
// It fails as [EnsureObjectState] does. The period comes on top of [Options.Timeout].
func (h ObjectHandle[T]) Stays(ctx context.Context, period time.Duration, conditions ...Condition[T]) error {
	return h.target.runWait(ctx, objectWait{helper: ensure, period: period, checks: erase(conditions)})
}

// Passes is Until for assertions on the caller's variable; see [Assert]. body runs on each version, and
// again each [Options.PollInterval], so it may read other things too. A slow one skips to the newest
// version. The error starts with the failed assertion's line and message.
func (h ObjectHandle[T]) Passes(ctx context.Context, body func(t TestingT)) error {
	if body == nil {
		return invalid(errNilBody)
	}
	return h.target.runWait(ctx, objectWait{helper: stateWait, body: body})
}

// KeepsPassing is Stays for assertions, as Passes is Until. If body cannot keep up, it fails with [ErrGap].
func (h ObjectHandle[T]) KeepsPassing(ctx context.Context, period time.Duration, body func(t TestingT)) error {
	if body == nil {
		return invalid(errNilBody)
	}
	return h.target.runWait(ctx, objectWait{helper: ensure, period: period, body: body})
}

// Update reads the object, calls change on it and writes it. On a conflict it does so again, on a
// fresh copy. Any other error is returned. change must be idempotent, since client-go repeats a request
// whose answer is lost.
func (h ObjectHandle[T]) Update(ctx context.Context, change func(T)) error {
	return h.target.run(func(t awaitTarget) error { return t.update(ctx, false, eraseChange(change)) })
}

// UpdateStatus is Update for the status subresource.
func (h ObjectHandle[T]) UpdateStatus(ctx context.Context, change func(T)) error {
	return h.target.run(func(t awaitTarget) error { return t.update(ctx, true, eraseChange(change)) })
}

// Patch waits for the object, calls change on a copy, and sends only what that changed, with an optimistic
// lock. So fields that the Go type lacks survive, and no change means no write. On a conflict, a 429 or a 5xx
// it starts again, until the timeout, and so change must be idempotent. An error from change ends it.
//
// The variable is replaced only on return.
func (h ObjectHandle[T]) Patch(ctx context.Context, change func(T) error) error {
	return h.target.run(func(t awaitTarget) error { return t.patch(ctx, false, erasePatch(change)) })
}

// PatchStatus is Patch for the status subresource.
func (h ObjectHandle[T]) PatchStatus(ctx context.Context, change func(T) error) error {
	return h.target.run(func(t awaitTarget) error { return t.patch(ctx, true, erasePatch(change)) })
}

func erasePatch[T Object](change func(T) error) func(Object) error {
	if change == nil {
		return nil
	}
	return func(obj Object) error { return change(as[T](obj)) }
}

func eraseChange[T Object](change func(T)) func(Object) {
	if change == nil {
		return nil
	}
	return func(obj Object) { change(as[T](obj)) }
}

// Gone waits until the object is absent, or has another UID than the one that it has now. On the handle
// for a name, it waits until the name is free. A resource that is not served proves absence only if no
// version of its kind is served.
func (h ObjectHandle[T]) Gone(ctx context.Context) error {
	return h.target.run(func(t awaitTarget) error { return t.awaitGone(ctx, []awaitTarget{t}, nil) })
}

// StaysGone checks that no object has the name, now and throughout the period, which comes on top of [Options.Timeout].
func (h ObjectHandle[T]) StaysGone(ctx context.Context, period time.Duration) error {
	return h.target.runWait(ctx, objectWait{helper: ensureGone, period: period})
}

// Delete deletes the object with the UID that it was given, or else read, and then waits as Gone does.
// Dependents are deleted in the background unless options say otherwise. Not found is done. On the handle
// for a name, it deletes whatever takes the name, until that has stayed free for 250 ms, or a longer
// [Options.PollInterval], but for no more than half the time that is left.
//
// options must not be nil; the generated Delete takes controller-runtime's options in its place.
func (h ObjectHandle[T]) Delete(ctx context.Context, options *metav1.DeleteOptions) error {
	if options == nil {
		return invalid(errors.New("a delete option is nil; leave it out"))
	}
	return h.target.run(func(t awaitTarget) error {
		if t.isName {
			return t.freeName(ctx, options)
		}
		return t.awaitGone(ctx, []awaitTarget{t}, options)
	})
}
