package e2e

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrlfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// suite is what a test with Await holds. Its store writes past the client.
type suite struct {
	*store
	client ctrlclient.Client
	await  *waiters.Await
	isFake bool
}

func newClient(t *testing.T, p *plane) ctrlclient.Client {
	client, err := ctrlclient.New(p.Config(), ctrlclient.Options{})
	must(t, err)
	return client
}

func newAwait(client ctrlclient.Client) *waiters.Await {
	// HistoryLimit applies to no call of Await, and a default that cannot apply is no error.
	return waiters.NewAwait(client, waiter.Options{PollInterval: 50 * time.Millisecond, HistoryLimit: 1})
}

// onEachClient runs a test on each sort of controller-runtime client.
func onEachClient(t *testing.T, test func(*testing.T, *suite)) {
	t.Parallel()
	on := func(s *store, client ctrlclient.Client) *suite {
		return &suite{store: s, client: client, await: newAwait(client)}
	}
	parallel(t, "client.New", func(t *testing.T) { test(t, on(newPlane.store(t), newClient(t, newPlane))) })
	parallel(t, "NewWithWatch", func(t *testing.T) {
		client, err := ctrlclient.NewWithWatch(newPlane.Config(), ctrlclient.Options{})
		must(t, err)
		test(t, on(newPlane.store(t), client))
	})
	parallel(t, "a manager's", func(t *testing.T) {
		s := newPlane.store(t)
		m := startManager(t, newPlane.Config(), s.namespace)
		s.written = func(name string) { awaitCache(s, m.GetCache(), name) }
		test(t, on(s, m.GetClient()))
	})
	parallel(t, "fake", func(t *testing.T) {
		client := ctrlfake.NewClientBuilder().WithScheme(eventsScheme(t)).Build()
		test(t, &suite{store: &store{t: t, namespace: fakeNamespace, writer: controllerRuntimeWriter{client}}, client: client, await: newAwait(client), isFake: true})
	})
}

func (s *suite) key(name string) ctrlclient.ObjectKey {
	return ctrlclient.ObjectKey{Namespace: s.namespace, Name: name}
}

// briefly is for calls that must time out, and must have read the object by then on a busy machine.
var briefly = waiter.Options{Timeout: 4 * time.Second}

func TestAwaitUntil(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		var obj appsv1.StatefulSet
		found := startErr(t, func(ctx context.Context) error { return s.await.StatefulSet(&obj).At(s.key("a")).Until(ctx) })
		found.reports("not found")
		s.create("a", withUID, joinTeam)
		found.succeeds()
		wantEqual(t, "the variable", version(&obj), "a@1")

		// It follows the name, and replaces the variable whole.
		second := startErr(t, func(ctx context.Context) error { return s.await.StatefulSet(&obj).Until(ctx, at[set](2)) })
		second.reports("saw a@1")
		pinned := obj.DeepCopy()
		tied := startErr(t, func(ctx context.Context) error {
			return s.await.StatefulSet(pinned).With(waiter.Options{UID: pinned.UID}).Until(ctx, at[set](2))
		})
		tied.reports("saw a@1")
		s.delete("a")
		s.create("a", withUID, step(2))
		second.succeeds()
		tied.failsWith(waiter.ErrDeleted)
		wantEqual(t, "labels of the old object", len(obj.Labels), 0)

		s.update("a", step(3))
		wantError(t, s.await.StatefulSet(&obj).With(briefly).Until(t.Context(), at[set](4)), context.DeadlineExceeded, "saw a@3")
		wantEqual(t, "the variable after a failure", version(&obj), "a@3")

		ahead := obj.DeepCopy()
		ahead.Generation++
		wantError(t, s.await.StatefulSet(ahead).With(briefly).Until(t.Context()), context.DeadlineExceeded, "want at least")
		wantEqual(t, "the generation of a newer copy", ahead.Generation, obj.Generation+1)
	})
}

func TestAwaitStays(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		obj := s.create("a")
		must(t, s.await.StatefulSet(obj).With(waiter.Options{Timeout: forever}).Stays(t.Context(), moment, at[set](1)))
		staying := startErr(t, func(ctx context.Context) error { return s.await.StatefulSet(obj).Stays(ctx, forever, at[set](1)) })
		staying.reports("history")
		s.update("a", step(2))
		staying.failsWith(waiter.ErrFailed, "saw a@2")
		wantEqual(t, "the variable", version(obj), "a@2")
	})
}

func TestAwaitUpdate(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		obj := s.create("a")
		attempts := 0
		must(t, s.await.StatefulSet(obj).Update(patient(t), func(fresh set) {
			if attempts++; attempts == 1 {
				s.update("a", joinTeam)
			}
			step(2)(fresh)
		}))
		stored := s.get("a")
		if attempts < 2 || stepOf(stored) != "2" || len(stored.Labels) != 1 || obj.ResourceVersion != stored.ResourceVersion {
			t.Errorf("after %d attempts the server has %v, and the variable %v", attempts, stored.ObjectMeta, obj.ObjectMeta)
		}
		must(t, s.await.StatefulSet(obj).UpdateStatus(patient(t), ready))
		must(t, s.await.StatefulSet(obj).Until(patient(t), waiters.StatefulSetIsReady))

		if err := s.await.StatefulSet(obj).At(s.key("missing")).Update(patient(t), step(3)); !apierrors.IsNotFound(err) {
			t.Errorf("got %v", err)
		}
		if !s.isFake {
			err := s.await.StatefulSet(obj).Update(patient(t), func(obj set) { obj.Spec.Selector = nil })
			if !apierrors.IsInvalid(err) || obj.Spec.Selector == nil {
				t.Errorf("got %v, and the variable has the selector %v", err, obj.Spec.Selector)
			}
		}
	})
}

func TestAwaitDelete(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		obj := s.create("a", hold)
		deleting := startErr(t, func(ctx context.Context) error { return s.await.StatefulSet(obj).Delete(ctx) })
		deleting.reports("held by finalizers " + finalizer)
		s.update("a", release)
		deleting.succeeds()
		must(t, s.await.StatefulSet(obj).Delete(patient(t)))

		if !s.isFake { // It knows no UIDs.
			s.create("a")
			must(t, s.await.StatefulSet(obj).Delete(patient(t)))
			wantEqual(t, "a namesake is being deleted", s.get("a").DeletionTimestamp != nil, false)
		}

		held, free, alsoHeld := s.create("held", hold), s.create("free"), s.create("also-held", hold)
		err := s.await.With(briefly).Delete(t.Context(), held, free, alsoHeld)
		wantError(t, err, context.DeadlineExceeded, "objects not deleted")
		wantLines(t, mapped(explanation(t, err).Offenders, func(r waiter.ObjectReport) string { return r.Name }), "also-held", "held")
		wantEqual(t, "the variable is terminating", held.DeletionTimestamp != nil, true)
		s.update("held", release)
		must(t, s.await.Gone(patient(t), held, free))
	})
}

func TestAwaitAList(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		s.create("b", joinTeam)
		s.create("a", joinTeam, step(2))
		s.create("other")
		var list appsv1.StatefulSetList
		team := s.await.StatefulSetList(&list, ctrlclient.InNamespace(s.namespace), ctrlclient.MatchingLabels{"team": "red"})
		items := func() []string {
			return mapped(list.Items, func(obj appsv1.StatefulSet) string { return version(&obj) })
		}

		must(t, team.Until(patient(t), waiter.Exactly(2)))
		must(t, team.Until(patient(t), waiter.Matching(1), at[set](2)))
		wantLines(t, items(), "a@2", "b@1")
		must(t, team.Stays(patient(t), moment, waiter.None(), at[set](3)))

		staying := startErr(t, func(ctx context.Context) error { return team.Stays(ctx, forever, waiter.Exactly(2)) })
		staying.reports("2 selected")
		s.delete("b")
		staying.failsWith(waiter.ErrFailed)
		wantLines(t, items(), "a@2")

		absent := s.await.StatefulSetList(&list, ctrlclient.InNamespace(s.namespace), ctrlclient.MatchingFields{"metadata.name": "b"})
		must(t, absent.Stays(patient(t), moment, waiter.None()))
		wantLines(t, items())
	})
}

func TestAwaitIsSafeToShare(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		s.create("a")
		var tests sync.WaitGroup
		for range 8 {
			tests.Go(func() {
				obj := &appsv1.StatefulSet{}
				if err := s.await.With(waiter.Options{Timeout: forever}).StatefulSet(obj).At(s.key("a")).Update(t.Context(), func(obj set) { obj.Spec.MinReadySeconds++ }); err != nil {
					t.Error(err)
				}
			})
		}
		tests.Wait()
		wantEqual(t, "updates", s.get("a").Spec.MinReadySeconds, 8)
	})
}

func TestAwaitReadyOnAnyMixOfKinds(t *testing.T) {
	t.Parallel()
	c := newCustom(t, newPlane)
	s := &store{t: t, namespace: c.namespace, writer: newPlane.admin.AppsV1().StatefulSets(c.namespace)}
	client := newClient(t, newPlane)
	await := newAwait(client)
	meta := metav1.ObjectMeta{Namespace: s.namespace, Name: "a"}

	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Template: podTemplate("a")}}
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	account := &corev1.ServiceAccount{ObjectMeta: meta} // It has no generated code.
	must(t, errors.Join(client.Create(t.Context(), job), client.Create(t.Context(), account)))
	workload := s.create("a")
	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(c.version.WithKind("StatefulSet"))
	widget.SetNamespace(s.namespace)
	widget.SetName("a")

	err := await.With(briefly).Ready(t.Context(), job, account, workload, widget)
	wantError(t, err, context.DeadlineExceeded, "objects not Ready", "Job "+s.namespace+"/a", "0 of 1 replicas", notServed)
	wantEqual(t, "offenders", len(explanation(t, err).Offenders), 3)

	now := metav1.Now()
	must(t, await.Job(job).UpdateStatus(patient(t), func(job *batchv1.Job) {
		job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1, Conditions: []batchv1.JobCondition{
			{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
		}}
	}))
	removed := job.DeepCopy()
	all := startErr(t, func(ctx context.Context) error { return await.Ready(ctx, job, account, workload, widget) })
	all.reports("4 selected, 2 matching")
	must(t, await.Job(removed).Delete(patient(t)))
	s.setStatus("a", ready)
	c.install()
	c.create("a")
	c.patch(c.objects, "a", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	all.succeeds()
	wantEqual(t, "ready replicas in the variable", workload.Status.ReadyReplicas, 1)
	wantEqual(t, "the step in the unstructured variable", stepOf(widget), "1")

	must(t, await.Object(widget).Update(patient(t), func(obj ctrlclient.Object) { obj.SetLabels(map[string]string{"team": "red"}) }))
	must(t, await.Object(account).Until(patient(t), waiter.ObjectIsReady))
	widget.SetNamespace("")
	wantText(t, await.Object(widget).Until(patient(t)), "its kind is namespaced")
	widget.SetNamespace(s.namespace)
	must(t, await.Delete(patient(t), widget, account))
}

func TestAwaitReadyUsesADeclaredRuleForAnUnstructuredObject(t *testing.T) {
	t.Parallel()
	// The general rule would pass on this, and the built-in one on its existence.
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fakeNamespace, Name: "a"}}
	kind := waiter.Kind[*corev1.Secret, *corev1.SecretList]{
		GVK:    corev1.SchemeGroupVersion.WithKind("Secret"),
		States: map[string]waiter.Condition[*corev1.Secret]{"Ready": waiter.ObjectInState[*corev1.Secret]("Ready", "when={.data[token]}")},
	}
	client := ctrlfake.NewClientBuilder().WithObjects(secret).Build()
	awaiter := waiter.NewAwaiter(&waiter.AwaitClient{Scheme: client.Scheme(), Reader: &waiter.Reader{
		List: func(ctx context.Context, _ waiter.ListRequest, into waiter.ObjectList) error {
			return client.List(ctx, into)
		},
	}}, briefly, &kind)
	obj := toUnstructured(secret)
	obj.SetGroupVersionKind(kind.GVK)
	wantError(t, awaiter.Ready(t.Context(), obj), context.DeadlineExceeded, ".data[token] is unset")
}

func TestAwaitRefusesBadArgumentsBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	proxy, err := faultproxy.Start(newPlane.Config())
	must(t, err)
	defer proxy.Close()
	client, err := ctrlclient.New(proxy.Config(), ctrlclient.Options{})
	must(t, err)
	await, ctx := newAwait(client), patient(t)
	good := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a"}}
	list := func(options ...ctrlclient.ListOption) error {
		return await.PodList(&corev1.PodList{}, options...).Until(ctx, waiter.None())
	}
	for want, err := range map[string]error{
		"Await has no client":           newAwait(nil).Pod(good).Until(ctx),
		"the object is nil":             await.Pod(nil).Until(ctx),
		"(object 2 of 2)":               await.Delete(ctx, good, (*corev1.Pod)(nil)),
		"or to an empty list":           await.PodList(nil).Until(ctx, waiter.None()),
		"has no name":                   await.Pod(&corev1.Pod{}).Gone(ctx),
		"has no namespace":              await.Pod(good).At(ctrlclient.ObjectKey{Name: "a"}).Delete(ctx),
		"AddToScheme":                   await.Ready(ctx, &dbv1.Database{ObjectMeta: good.ObjectMeta}),
		"SetGroupVersionKind":           await.Object(&unstructured.Unstructured{}).Until(ctx),
		"no objects":                    await.Ready(ctx),
		"condition is nil":              await.Pod(good).Until(ctx, nil),
		"the change is nil":             await.Pod(good).Update(ctx, nil),
		"the body is nil":               await.Pod(good).Passes(ctx, nil),
		"the period is":                 await.Pod(good).Stays(ctx, 0),
		"cannot honour Options.StableF": await.Pod(good).With(waiter.Options{StableFor: moment}).Delete(ctx),
		"cannot honour Options.PollInt": await.Pod(good).With(waiter.Options{PollInterval: moment}).Update(ctx, func(*corev1.Pod) {}),
		"dry run":                       await.Pod(good).Delete(ctx, ctrlclient.DryRunAll),
		"a delete option is nil":        await.Pod(good).Delete(ctx, nil),
		"a list option is nil":          list(nil),
		"cannot honour Limit":           list(ctrlclient.Limit(1)),
		"correct that label":            list(ctrlclient.MatchingLabels{"app": "a,tier=b"}),
		"selects nothing":               list(&ctrlclient.ListOptions{LabelSelector: labels.Nothing()}),
	} {
		wantText(t, err, want)
	}
	wantLines(t, verbs(proxy.Requests()))
}

// This runs before the parallel tests, whose load can make the first read miss its short deadline.
func TestAnAwaitThatAlreadyHoldsCostsOneGet(t *testing.T) {
	f, proxy := proxied(t, newPlane)
	obj := f.create("a")
	polling, err := ctrlclient.New(proxy.Config(), ctrlclient.Options{})
	must(t, err)
	watching, err := ctrlclient.NewWithWatch(proxy.Config(), ctrlclient.Options{})
	must(t, err)
	for _, client := range []ctrlclient.Client{polling, watching} {
		must(t, errOf(client.RESTMapper().RESTMapping(appsv1.SchemeGroupVersion.WithKind("StatefulSet").GroupKind(), "v1")))
		must(t, newAwait(client).StatefulSet(obj).Until(patient(t), at[set](1)))
		must(t, newAwait(client).Ready(patient(t), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}}))
	}
	wantLines(t, verbs(proxy.Requests()), "get", "get", "get", "get")
}
