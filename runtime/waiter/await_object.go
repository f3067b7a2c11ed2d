package waiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// ObjectHandle is one object under Await. Its methods replace the caller's object with the latest
// version, before each judgement and on return, also on failure. So conditions may read that variable,
// and an update can follow.
//
// With neither [Options.Timeout] nor a deadline on the context, a call ends after 30 s.
type ObjectHandle[T Object] struct{ target awaitTarget }

// awaitTarget is an ObjectHandle without its type parameter.
type awaitTarget struct {
	*Awaiter
	obj Object
	// at is the key given to At. Otherwise obj's own applies, as it is at the time of the call.
	at *types.NamespacedName
}

// AwaitObject returns the handle for obj. It is for generated code.
func AwaitObject[T Object](a *Awaiter, obj T) ObjectHandle[T] {
	return ObjectHandle[T]{awaitTarget{Awaiter: a, obj: obj}}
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

// Until waits until the object exists and all conditions hold on one version of it. It follows the name
// through deletion and re-creation, unless [Options.UID] is set. While the UID is that of the object
// passed in, older versions are passed over.
func (h ObjectHandle[T]) Until(ctx context.Context, conditions ...Condition[T]) error {
	wait := objectWait{helper: stateWait, checks: erase(conditions)}
	if len(conditions) == 0 {
		wait.state = "found"
	}
	return h.target.wait(ctx, wait)
}

// Stays checks that the object exists, and that all conditions hold, now and throughout the period.
// It fails as [EnsureObjectState] does. The period comes on top of [Options.Timeout].
func (h ObjectHandle[T]) Stays(ctx context.Context, period time.Duration, conditions ...Condition[T]) error {
	return h.target.wait(ctx, objectWait{helper: ensure, period: period, checks: erase(conditions)})
}

// Passes is Until for assertions on the caller's variable; see [Assert]. body runs on each version, and
// again each [Options.PollInterval], so it may read other things too. A slow one skips to the newest
// version. The error starts with the failed assertion's line and message.
func (h ObjectHandle[T]) Passes(ctx context.Context, body func(t TestingT)) error {
	if body == nil {
		return invalid(errNilBody)
	}
	return h.target.wait(ctx, objectWait{helper: stateWait, body: body})
}

// KeepsPassing is Stays for assertions, as Passes is Until. If body cannot keep up, it fails with [ErrGap].
func (h ObjectHandle[T]) KeepsPassing(ctx context.Context, period time.Duration, body func(t TestingT)) error {
	if body == nil {
		return invalid(errNilBody)
	}
	return h.target.wait(ctx, objectWait{helper: ensure, period: period, body: body})
}

// Update reads the object, calls change on it and writes it. On a conflict it does so again, on a
// fresh copy. Any other error is returned. change must be idempotent, since client-go repeats a request
// whose answer is lost.
func (h ObjectHandle[T]) Update(ctx context.Context, change func(T)) error {
	return h.target.update(ctx, false, eraseChange(change))
}

// UpdateStatus is Update for the status subresource.
func (h ObjectHandle[T]) UpdateStatus(ctx context.Context, change func(T)) error {
	return h.target.update(ctx, true, eraseChange(change))
}

func eraseChange[T Object](change func(T)) func(Object) {
	if change == nil {
		return nil
	}
	return func(obj Object) { change(as[T](obj)) }
}

// Gone waits until the object is absent, or has another UID than the one that it has now. A resource
// that is not served proves absence only if no version of its kind is served.
func (h ObjectHandle[T]) Gone(ctx context.Context) error {
	return h.target.awaitGone(ctx, []awaitTarget{h.target}, nil)
}

// Delete deletes the object with the UID that it was given, or else read, and then waits as Gone does.
// Dependents are deleted in the background unless options say otherwise. Not found is done.
// options must not be nil; the generated Delete takes controller-runtime's options in its place.
func (h ObjectHandle[T]) Delete(ctx context.Context, options *metav1.DeleteOptions) error {
	if options == nil {
		return invalid(errors.New("a delete option is nil; leave it out"))
	}
	return h.target.awaitGone(ctx, []awaitTarget{h.target}, options)
}

// identity is which object a call is about.
type identity struct {
	kind awaitedKind
	key  types.NamespacedName
	// given is the version of the caller's copy, if that is of the object named.
	given objectVersion
}

func (t awaitTarget) identify() (identity, error) {
	kind, err := t.kindOf(t.obj)
	if err != nil {
		return identity{}, invalid(err)
	}
	id := identity{kind: kind, key: object.Key(t.obj)}
	if t.at == nil || *t.at == id.key {
		id.given = objectVersionOf(t.obj)
	} else {
		id.key = *t.at
	}
	switch {
	case id.key.Name == "":
		err = fmt.Errorf("the %s has no name; create it first, set its name, or name it with At(key)", kind.gvk.Kind)
	case id.key.Namespace == "" && kind.namespaced:
		err = fmt.Errorf("%s %s has no namespace; set one on it, or give one with At(key)", kind.gvk.Kind, id.key.Name)
	default:
		return id, nil
	}
	return id, invalid(err)
}

// blank returns an object with only the identity's kind and key.
func (id identity) blank() Object {
	obj := object.New(id.kind.item)
	obj.GetObjectKind().SetGroupVersionKind(id.kind.gvk)
	obj.SetNamespace(id.key.Namespace)
	obj.SetName(id.key.Name)
	return obj
}

func (id identity) String() string {
	return id.kind.gvk.Kind + " " + qualifiedName(id.key.Namespace, id.key.Name)
}

// objectCall is a call on one object, with the way past its client's cache.
type objectCall struct {
	*call
	id     identity
	bypass *bypass
}

func (a *Awaiter) callOn(h helper, id identity, options Options, checks []verdict.Check) (objectCall, error) {
	if err := validateChecks(checks); err != nil {
		return objectCall{}, err
	}
	if id.kind.withholdsStatus {
		for i, check := range checks {
			checks[i] = func(obj object.Object) verdict.Verdict { return check(status.Withheld(obj)) }
		}
	}
	if id.key.Namespace == "" && !id.kind.generated {
		// Only the server knows the scope of this kind, and a namesake in some namespace is not what was meant.
		checks = append([]verdict.Check{requireNoNamespace}, checks...)
	}
	c, bypass, err := a.newCall(h, id.kind, id.key.Namespace, id.given, byName(id.key.Name), options, checks)
	return objectCall{c, id, bypass}, err
}

func requireNoNamespace(obj object.Object) verdict.Verdict {
	if obj.GetNamespace() != "" {
		return verdict.Of(false, invalid(errors.New("its kind is namespaced; set the object's namespace, or give one with At(key)")))
	}
	return verdict.Yes()
}

// awaitCache is the last step of a wait that has passed.
func (c objectCall) awaitCache(ctx context.Context) error {
	if err := c.bypass.awaitCache(ctx, getting(c.id.key.Name), c.options.UID); err != nil {
		return fmt.Errorf("%s: %w", c.id, err)
	}
	return nil
}

// objectWait is what sets one wait on an object apart from the others.
type objectWait struct {
	helper helper
	// state names the goal, if the conditions do not.
	state  string
	period time.Duration
	checks []verdict.Check
	body   func(TestingT)
}

func (t awaitTarget) wait(ctx context.Context, spec objectWait) error {
	id, err := t.identify()
	if err != nil {
		return err
	}
	if err := validatePeriod(spec.period); err != nil && spec.helper.ensures {
		return err
	}
	options, err := t.optionsFor(spec.helper)
	if err != nil {
		return err
	}
	ctx, cancel := bounded(ctx, &options, spec.period)
	defer cancel()
	return t.waitOn(ctx, id, options, spec)
}

func (t awaitTarget) waitOn(ctx context.Context, id identity, options Options, spec objectWait) error {
	c, err := t.callOn(spec.helper, id, options, spec.checks)
	if err != nil {
		return err
	}
	g := &awaitGoal{variable: &objectVariable{into: t.obj}, given: id.given, body: c.withBody(spec.body, id.kind.isSecret())}
	if spec.helper.ensures {
		g.wait = newWait(ctx, c.call, spec.period)
		g.goal = newEnsureGoal(g.wait)
		return g.run(ctx)
	}
	g.wait = newWait(ctx, c.call, options.StableFor)
	g.goal = newStateGoal(g.wait, spec.state)
	if err := g.run(ctx); err != nil {
		return err
	}
	return c.awaitCache(ctx)
}
