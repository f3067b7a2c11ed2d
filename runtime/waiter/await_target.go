package waiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// awaitTarget is an ObjectHandle without its type parameter.
type awaitTarget struct {
	*Awaiter
	obj Object
	// at is the key given to At. Otherwise obj's own applies, as it is at the time of the call.
	at *types.NamespacedName
	// isName says that obj is only an empty object of the kind, which no call may write to.
	isName bool
}

// run makes one call of a method, on a variable of its own if the caller has none.
func (t awaitTarget) run(method func(awaitTarget) error) error {
	if t.isName {
		t.obj = object.Clone(t.obj)
	}
	return t.describe(method(t))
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
	case t.isName && (id.key.Name == "" || id.key.Namespace == "" && kind.namespaced):
		err = fmt.Errorf("the key %q does not name a %s; give it a name, and a namespace if the kind has those", id.key, kind.gvk.Kind)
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
	isMeant := func(obj Object) bool { return c.options.UID == "" || obj.GetUID() == c.options.UID }
	if err := c.bypass.awaitCache(ctx, getting(c.id.key.Name), isMeant); err != nil {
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

func (t awaitTarget) runWait(ctx context.Context, spec objectWait) error {
	return t.run(func(t awaitTarget) error { return t.wait(ctx, spec) })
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
	switch spec.helper {
	case ensure:
		g.wait = newWait(ctx, c.call, spec.period)
		g.goal = newEnsureGoal(g.wait)
		return g.run(ctx)
	case ensureGone:
		g.wait = newWait(ctx, c.call, spec.period)
		g.goal = &absenceGoal{objectHistory: objectHistory{tracker: &g.wait.tracker}}
		return g.run(ctx)
	}
	g.wait = newWait(ctx, c.call, options.StableFor)
	g.goal = newStateGoal(g.wait, spec.state)
	if err := g.run(ctx); err != nil {
		return err
	}
	return c.awaitCache(ctx)
}
