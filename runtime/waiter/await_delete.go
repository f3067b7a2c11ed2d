package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// Gone is [ObjectHandle.Gone] for objects of any kinds, on one deadline. A failure lists every one that is left.
func (a *Awaiter) Gone(ctx context.Context, objects ...Object) error {
	return a.describe(a.awaitGone(ctx, a.targets(objects), nil))
}

// Delete deletes the objects in order, as [ObjectHandle.Delete] does, and then waits as Gone does.
func (a *Awaiter) Delete(ctx context.Context, objects ...Object) error {
	return a.describe(a.awaitGone(ctx, a.targets(objects), &metav1.DeleteOptions{}))
}

// freeName deletes each object that takes the name, until none does. A controller needs a moment to make
// another, so the name must be free a while after the last deletion.
func (t awaitTarget) freeName(ctx context.Context, deletion *metav1.DeleteOptions) error {
	id, err := t.identify()
	if err != nil {
		return err
	}
	options, err := t.optionsFor(deletionWait)
	if err != nil {
		return err
	}
	if options.UID != "" || deletion.Preconditions != nil {
		return t.awaitGone(ctx, []awaitTarget{t}, deletion) // The caller has said which one is meant.
	}
	ctx, cancel := bounded(ctx, &options, 0)
	defer cancel()
	reader := t.newBypass(id.kind, id.key.Namespace)
	holder, readErr := reader.get(ctx, id.key.Name)
	wasFree := source.IsUnserved(readErr)
	var last Object
	for deletions := 0; ; deletions++ {
		if readErr == nil {
			last = holder
		}
		one := awaitTarget{Awaiter: t.Awaiter, obj: id.blank()}
		if err = t.awaitGone(ctx, []awaitTarget{one}, deletion); err == nil && !wasFree {
			err = pause(ctx, settlingTime(ctx, options))
		}
		switch {
		case err != nil && deletions > 1 && last != nil:
			if ctx.Err() != nil || source.IsThrottled(err) { // Whichever step the time ran out in is beside the point.
				err = cmp.Or(ctx.Err(), context.DeadlineExceeded)
			}
			return fmt.Errorf("%s was deleted %d times, and was created again each time; %s: %w", id, deletions, howToStop(last), withCause(ctx, err))
		case err != nil, wasFree:
			return withCause(ctx, err)
		}
		if holder, readErr = reader.get(ctx, id.key.Name); source.IsUnserved(readErr) {
			return reader.awaitCache(ctx, getting(id.key.Name), nil, nil)
		} else if apierrors.IsForbidden(readErr) { // The caller may have only the right to list.
			return t.awaitGone(ctx, []awaitTarget{t}, nil)
		}
	}
}

// settlingTime leaves time for the read that follows it.
func settlingTime(ctx context.Context, options Options) time.Duration {
	deadline, _ := ctx.Deadline()
	return min(max(options.PollInterval, defaultPollInterval), time.Until(deadline)/2)
}

func howToStop(obj Object) string {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil {
		return text.Line(fmt.Sprintf("delete its owner, %s %s, first", owner.Kind, owner.Name), maxName)
	}
	return "stop whatever creates it first"
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// awaitGone waits for the objects to go, after deleting them if there are options for that.
func (a *Awaiter) awaitGone(ctx context.Context, targets []awaitTarget, deletion *metav1.DeleteOptions) error {
	ids, err := identifyAll(targets)
	if err != nil || len(ids) == 0 {
		return err
	}
	options, err := a.optionsFor(deletionWait)
	switch {
	case err != nil:
		return err
	case options.UID != "" && len(ids) > 1:
		return invalid(errors.New("several objects cannot share Options.UID; leave it unset, and each one's own UID is used"))
	case deletion != nil && len(deletion.DryRun) > 0:
		return invalid(errors.New("after a dry run the object would never be gone; use the client's own Delete for that"))
	}
	ctx, cancel := bounded(ctx, &options, 0)
	defer cancel()
	each := options
	each.Diagnose = nil
	calls := make([]objectCall, len(ids))
	for i, id := range ids {
		each.UID = cmp.Or(options.UID, id.given.uid)
		if calls[i], err = a.callOn(deletionWait, id, each, nil); err != nil {
			return err
		}
	}
	if deletion != nil {
		// One that cannot be deleted does not keep the others from it, since this is often a test's clean-up.
		errs := make([]error, len(ids))
		for i, c := range calls {
			c.options.UID, errs[i] = a.delete(ctx, c, deletion)
		}
		if err := errors.Join(errs...); err != nil {
			return err
		}
	}
	last, failure := waitForAllDeleted(ctx, calls, targets[0].isName)
	for i, t := range targets {
		t.showLast(ids[i], last[i])
	}
	if failure != nil {
		return options.diagnose(ctx, failure)
	}
	return awaitCaches(ctx, calls)
}

// delete deletes one incarnation of an object, and returns its UID if that is known.
func (a *Awaiter) delete(ctx context.Context, c objectCall, given *metav1.DeleteOptions) (types.UID, error) {
	ctx = source.OnBehalfOfCaller(ctx)
	options := given.DeepCopy()
	if options.PropagationPolicy == nil {
		// Left to the server, a Job would orphan its Pods.
		background := metav1.DeletePropagationBackground
		options.PropagationPolicy = &background
	}
	if options.Preconditions == nil {
		options.Preconditions = &metav1.Preconditions{}
	}
	uid := c.options.UID
	if options.Preconditions.UID != nil {
		uid = *options.Preconditions.UID
	}
	if uid == "" {
		if obj, err := c.bypass.get(ctx, c.id.key.Name); err == nil { // Otherwise the deletion goes ahead by name.
			uid = obj.GetUID()
		}
	}
	if uid != "" {
		options.Preconditions.UID = &uid
	}
	_, err := source.Interruptibly(ctx, func() (struct{}, error) { return struct{}{}, a.client.Delete(ctx, c.id.blank(), options) })
	// A conflict is how the server says that the name has passed to another object. But a webhook may refuse with any code.
	mayBeGone := apierrors.IsNotFound(err) || apierrors.IsConflict(err) && uid != "" && given.Preconditions == nil
	if mayBeGone && !source.IsAbsent(err, c.id.key.Name) {
		obj, readErr := c.bypass.get(ctx, c.id.key.Name)
		mayBeGone = readErr != nil || obj.GetUID() != uid || obj.GetDeletionTimestamp() != nil
	}
	if err != nil && !mayBeGone && !meta.IsNoMatchError(err) {
		return "", fmt.Errorf("deleting %s: %w", c.id, withCause(ctx, err))
	}
	return uid, nil // The wait that follows tells a missing object from a resource that is not served.
}

// waitForAllDeleted runs several waits for deletion side by side. It returns the last version that
// each saw, and one error for all that failed.
func waitForAllDeleted(ctx context.Context, calls []objectCall, needsFreeName bool) ([]Object, *Error) {
	goals := make([]*deletionGoal, len(calls))
	failures := make([]*Error, len(calls))
	together, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var running sync.WaitGroup
	for i, c := range calls {
		w := newWait(ctx, c.call, 0)
		goals[i] = &deletionGoal{objectHistory{tracker: &w.tracker}, needsFreeName}
		running.Go(func() {
			if errors.As(w.run(together, goals[i]), &failures[i]) && ctx.Err() == nil {
				giveUp()
			}
		})
	}
	running.Wait()

	last := make([]Object, len(calls))
	var first *Error
	var offenders []offender
	for i, g := range goals {
		last[i] = g.last.obj
		switch e := failures[i]; {
		case e == nil:
			continue
		case first == nil, ctx.Err() == nil && errors.Is(first, context.Canceled):
			first = e
		}
		if g.last.obj != nil {
			offenders = append(offenders, calls[i].offender(calls[i].gvk.Kind, g.last))
			continue
		}
		reason := "it could not be read"
		if err := failures[i].LastAPIError; err != nil {
			reason += ": " + err.Error()
		}
		offenders = append(offenders, missingOffender(calls[i].gvk.Kind, calls[i].namespace, calls[i].onlyName(), reason))
	}
	if first == nil || len(calls) == 1 {
		return last, first
	}
	e := &Error{
		Goal: first.Goal, Elapsed: first.Elapsed, Quiet: first.Quiet, Cause: first.Cause, also: first.also, Listed: true,
		Selected: len(calls), Matched: len(calls) - len(offenders), listAll: true, awaitsDeletion: true,
	}
	e.setOffenders(offenders)
	return last, e
}
