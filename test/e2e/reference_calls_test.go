package e2e

import (
	"context"
	"time"

	"github.com/onsi/gomega"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/reference"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

const (
	noteKey     = "example.com/note"
	modelPeriod = 300 * time.Millisecond
)

var (
	modelNames = []string{"a", "b"}
	notes      = map[reference.Truth]string{reference.Yes: "true", reference.No: "false", reference.Unknown: "{not JSON"}
)

func noteOf(obj metav1.Object) string { return obj.GetAnnotations()[noteKey] }

// form is one way to write a condition.
type form[T waiter.Object] struct {
	name      string
	subject   reference.Subject
	condition waiter.Condition[T]
}

func formsOf[T waiter.Object](isReady waiter.Condition[T]) []form[T] {
	up, down := waiter.ObjectHasCondition[T]("Available", "True"), waiter.ObjectHasCondition[T]("Available", "False")
	return []form[T]{
		{"HasCondition", reference.Status, up},
		{"HasConditionLike", reference.Status, waiter.ObjectHasConditionLike[T](metav1.Condition{Message: "all is well"})},
		{"IsReady", reference.Status, isReady},
		{"Not", reference.Status, waiter.Not(down)},
		{"AnyOf", reference.Status, waiter.AnyOf(waiter.ObjectHasFinalizer[T](finalizer), up)},
		{"Check", reference.Status, func(obj T) (bool, error) { return waiter.Check(obj, up) }},
		{"That", reference.Annotation, waiters.That(func(g gomega.Gomega, obj T) { g.Expect(noteOf(obj)).To(gomega.MatchJSON("true"), "the note") })},
		{"Match", reference.Annotation, waiter.Match[T](gomega.WithTransform(noteOf, gomega.MatchJSON("true")))},
		{"Assert", reference.Annotation, waiter.Assert(func(t waiter.TestingT, obj T) { assert.JSONEq(t, "true", noteOf(obj)) })},
	}
}

// modelCall is a call, with what it claims by passing.
type modelCall struct {
	name  string
	claim reference.Claim
	// ensures says that ErrFailed is a claim too: that the period was broken.
	ensures bool
	run     func(context.Context) error
}

// modelCalls gathers the calls that are about one object, or about all.
type modelCalls struct {
	name  string
	calls []modelCall
}

func (m *modelCalls) add(name string, claim reference.Claim, run func(context.Context) error) {
	if claim.Names == nil {
		claim.Names = modelNames
	}
	m.calls = append(m.calls, modelCall{name: name, claim: claim, run: run})
}

func (m *modelCalls) addEnsure(name string, claim reference.Claim, run func(context.Context) error) {
	claim.Period = modelPeriod
	m.add(name, claim, run)
	m.calls[len(m.calls)-1].ensures = true
}

func (m *modelCalls) one(subject reference.Subject) reference.Claim {
	return reference.Claim{Names: []string{m.name}, Subject: subject}
}

func (m *modelCalls) gone(incarnation int) reference.Claim {
	return reference.Claim{Quantifier: reference.None, Names: []string{m.name}, Subject: reference.Existence, Incarnation: incarnation}
}

var counts = map[reference.Quantifier]waiter.Count{
	reference.Each: waiter.Exactly(len(modelNames)), reference.All: waiter.All(), reference.None: waiter.None(), reference.AtLeastOne: waiter.AtLeast(1),
}

func addHelpers[T waiter.Object, L runtime.Object](m *modelCalls, h helpers[T, L], client waiter.Client[L], watches bool) {
	name, options := m.name, waiter.Options{PollInterval: 50 * time.Millisecond}
	m.add("Deleted", m.gone(0), func(ctx context.Context) error { return h.waitForDeleted(ctx, client, name, options) })
	m.add("Ready", m.one(reference.Status), func(ctx context.Context) error { return errOf(h.waitForReady(ctx, client, name, options)) })
	for _, f := range formsOf(h.isReady) {
		m.add("State "+f.name, m.one(f.subject), func(ctx context.Context) error { return errOf(h.waitForState(ctx, client, name, options, f.condition)) })
		stable, stableFor := m.one(f.subject), options
		stable.Period, stableFor.StableFor = modelPeriod, modelPeriod
		m.add("StableFor "+f.name, stable, func(ctx context.Context) error {
			return errOf(h.waitForState(ctx, client, name, stableFor, f.condition))
		})
		m.addEnsure("Ensure "+f.name, m.one(f.subject), func(ctx context.Context) error {
			return h.ensureState(ctx, client, name, options, modelPeriod, f.condition)
		})
		for quantifier, count := range counts {
			claim := reference.Claim{Quantifier: quantifier, Subject: f.subject}
			m.add("List "+count.String()+" "+f.name, claim, func(ctx context.Context) error {
				return errOf(h.waitForList(ctx, client, everything, options, count, f.condition))
			})
			if quantifier != reference.AtLeastOne {
				m.addEnsure("EnsureList "+count.String()+" "+f.name, claim, func(ctx context.Context) error {
					return waiter.EnsureObjectList(ctx, client, everything, options, modelPeriod, count, f.condition)
				})
			}
		}
		m.add("Collect "+f.name, reference.Claim{Subject: f.subject}, func(ctx context.Context) error {
			collector := waiter.NewCollector(ctx, waiter.CollectorOptions{})
			defer collector.Stop()
			if err := h.collect(collector, client, named(modelNames...), options, f.condition); err != nil {
				return err
			}
			return collector.Wait(ctx)
		})
		if !watches {
			continue
		}
		m.add("Observer.Await "+f.name, m.one(f.subject), observing(h, client, name, func(ctx context.Context, o *waiter.Observer[T]) error {
			return errOf(o.Await(ctx, f.condition))
		}))
		never := reference.Claim{Quantifier: reference.None, Names: []string{name}, Subject: f.subject}
		m.addEnsure("Never "+f.name, never, observing(h, client, name, func(ctx context.Context, o *waiter.Observer[T]) error {
			time.Sleep(modelPeriod) // The time for which it is to claim that.
			return o.Never(ctx, f.condition)
		}))
	}
}

func observing[T waiter.Object, L runtime.Object](h helpers[T, L], client waiter.Client[L], name string, ask func(context.Context, *waiter.Observer[T]) error) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		observer, err := h.observeObjects(ctx, client, named(name), defaults)
		if err != nil {
			return err
		}
		return ask(ctx, observer)
	}
}

// addAwait takes the writer's own copy of the object, which is nil if there is none.
func addAwait(m *modelCalls, await *waiters.Await, namespace string, written set, incarnation int) {
	key := ctrlclient.ObjectKey{Namespace: namespace, Name: m.name}
	byName := await.StatefulSetAt(key)
	list := func(into setList) waiters.ListAwait[set] {
		return await.StatefulSetList(into, ctrlclient.InNamespace(namespace))
	}
	empty := func(name string) set {
		return &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	}

	m.add("At.Gone", m.gone(0), byName.Gone)
	m.addEnsure("StaysGone", m.gone(0), func(ctx context.Context) error { return byName.StaysGone(ctx, modelPeriod) })
	m.add("Until", m.one(reference.Existence), func(ctx context.Context) error { return byName.Until(ctx) })
	m.add("Patch", m.one(reference.Existence), func(ctx context.Context) error { return byName.Patch(ctx, func(set) error { return nil }) })
	m.add("UntilEvent", m.one(reference.Event), func(ctx context.Context) error { return byName.UntilEvent(ctx, waiter.EventLike{Reason: "Noted"}) })
	m.add("Ready of one", m.one(reference.Status), func(ctx context.Context) error { return await.Ready(ctx, empty(m.name)) })
	m.add("Ready of two", reference.Claim{}, func(ctx context.Context) error { return await.Ready(ctx, empty("a"), empty("b")) })
	if written != nil {
		m.add("Gone", m.gone(incarnation), func(ctx context.Context) error { return await.Gone(ctx, written.DeepCopy()) })
	} else {
		written = empty(m.name)
	}
	for _, f := range formsOf(waiters.StatefulSetIsReady) {
		m.add("Until "+f.name, m.one(f.subject), func(ctx context.Context) error { return await.StatefulSet(written.DeepCopy()).Until(ctx, f.condition) })
		m.addEnsure("Stays "+f.name, m.one(f.subject), func(ctx context.Context) error { return byName.Stays(ctx, modelPeriod, f.condition) })
		for _, quantifier := range []reference.Quantifier{reference.All, reference.None} {
			claim, count := reference.Claim{Quantifier: quantifier, Subject: f.subject}, counts[quantifier]
			m.add("List.Until "+count.String()+" "+f.name, claim, func(ctx context.Context) error { return list(&appsv1.StatefulSetList{}).Until(ctx, count, f.condition) })
			m.addEnsure("List.Stays "+count.String()+" "+f.name, claim, func(ctx context.Context) error {
				return list(&appsv1.StatefulSetList{}).Stays(ctx, modelPeriod, count, f.condition)
			})
		}
	}
	for speed, pause := range map[string]time.Duration{"quick": 0, "slow": 30 * time.Millisecond} {
		body := func(objects func() []appsv1.StatefulSet) func(waiter.TestingT) {
			return func(t waiter.TestingT) {
				time.Sleep(pause)
				assert.NotEmpty(t, objects())
				for _, obj := range objects() {
					assert.JSONEq(t, "true", noteOf(&obj))
				}
			}
		}
		ofObject := func(obj set) func(waiter.TestingT) {
			return body(func() []appsv1.StatefulSet { return []appsv1.StatefulSet{*obj} })
		}
		ofList := func(l setList) func(waiter.TestingT) { return body(func() []appsv1.StatefulSet { return l.Items }) }
		all := reference.Claim{Quantifier: reference.All, Subject: reference.Annotation}
		m.add("Passes, "+speed, m.one(reference.Annotation), func(ctx context.Context) error {
			obj := written.DeepCopy()
			return await.StatefulSet(obj).Passes(ctx, ofObject(obj))
		})
		m.addEnsure("KeepsPassing, "+speed, m.one(reference.Annotation), func(ctx context.Context) error {
			obj := empty(m.name)
			return await.StatefulSet(obj).KeepsPassing(ctx, modelPeriod, ofObject(obj))
		})
		m.add("List.Passes, "+speed, all, func(ctx context.Context) error {
			l := &appsv1.StatefulSetList{}
			return list(l).Passes(ctx, ofList(l))
		})
		m.addEnsure("List.KeepsPassing, "+speed, all, func(ctx context.Context) error {
			l := &appsv1.StatefulSetList{}
			return list(l).KeepsPassing(ctx, modelPeriod, ofList(l))
		})
	}
}
