package journal

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

func TestPollThatEndsInAWrite(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.must(s.client.Create(s.Context(), newStatefulSet(s.namespace, "orders", 1)))
	s.poll(func(ctx context.Context) error {
		defer s.makeReady(1)
		return s.client.Get(ctx, s.key("orders"), &corev1.Service{})
	})
	report := s.fail()
	report.leadsWith(`polled: +Service shop/orders, 10 times over \S+: not found`)
	report.hasOnce(`changes nothing`)
}

func TestEarlierWaitsAreNotPolled(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.createOrders(1)
	s.pollObject(&dbv1.Database{}, "orders")
	s.pollObject(&corev1.Service{}, "passed")
	s.pollObject(&corev1.ConfigMap{}, "passed")
	s.must(s.backstage.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: s.meta("passed")}))
	s.must(s.client.Get(s.Context(), s.key("passed"), &corev1.ConfigMap{}))
	s.must(s.client.Get(s.Context(), s.key("orders"), &dbv1.Database{}))
	report := s.fail()
	report.leadsWith(`polled: +Database shop/orders, once`)
	report.lacks(`shop/passed`)
}

func TestListsOfARoundTakeALineEach(t *testing.T) {
	t.Parallel()
	for _, rounds := range []int{1, 3} {
		s := newScene(t, journal.Options{})
		operator := s.clientFor("operator")
		s.must(operator.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: s.meta("settings")}))
		s.must(operator.Create(s.Context(), &corev1.Secret{ObjectMeta: s.meta("login")}))
		s.must(operator.Create(s.Context(), &corev1.Pod{ObjectMeta: s.meta("member"), Spec: newStatefulSet("", "", 1).Spec.Template.Spec}))
		for range rounds {
			for _, list := range []client.ObjectList{&corev1.ConfigMapList{}, &corev1.SecretList{}, &corev1.PodList{}, &corev1.ServiceList{}} {
				s.must(s.client.List(s.Context(), list, client.InNamespace(s.namespace)))
			}
		}
		s.fail().leadsWith(`polled: +Service list .*: none found\n +Pod list .*: 1 found: member: phase Pending\n +Secret list .*: 1 found: login\n +ConfigMap list .*: 1 found: settings$`)
	}
}

func TestAcceptedLaterMeansTheSameWrite(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	operator, members := s.clientFor("operator"), newStatefulSet(s.namespace, "orders", 1)
	label := func() error {
		return operator.Patch(s.Context(), members, mergePatch(`{"metadata": {"labels": {"a": "b"}}}`))
	}
	require.Error(t, label())
	s.must(operator.Create(s.Context(), members))
	for range 3 {
		require.Error(t, operator.Patch(s.Context(), members, mergePatch(`{"spec": {"serviceName": "other"}}`)))
		s.must(label())
	}
	s.pollObject(members, "orders")
	report := s.fail()
	report.leadsWith(`refused: operator, 3 times: patch StatefulSet orders: spec: Forbidden`)
	report.leadsWith(`and accepted later: patch StatefulSet orders: .*not found`)
}

func TestRefusalLeavesOutRootCauses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newScene(t, journal.Options{Dir: dir})
	pod := &corev1.Pod{ObjectMeta: s.meta("member"), Spec: newStatefulSet("", "", 1).Spec.Template.Spec}
	s.must(s.client.Create(s.Context(), pod))
	require.Error(t, s.clientFor("operator").Create(s.Context(), newStatefulSet(s.namespace, "orders", -1)))
	s.pollObject(pod, "member")
	s.fail().lacks(`because`)
	require.Contains(t, savedFiles(t, dir)[t.Name()+"/account.txt"], "no controller has touched Pod member")
}

func TestCreationsAndChangesShowTheSpec(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newScene(t, journal.Options{Dir: dir})
	members := newStatefulSet(s.namespace, "orders", 2)
	members.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 4}
	s.must(s.client.Create(s.Context(), members))
	members.Spec.Template.Labels["tier"] = "gold"
	members.Spec.Template.Spec.NodeSelector = map[string]string{}
	for i := range 12 {
		members.Spec.Template.Spec.NodeSelector[fmt.Sprintf("example.com/key-%02d", i)] = "value"
	}
	s.must(s.client.Update(s.Context(), members))
	s.must(s.client.Status().Patch(s.Context(), members, mergePatch(`{"status": {"replicas": 1, "collisionCount": 0}}`)))
	report := s.fail()
	report.has(`creates StatefulSet orders: spec.selector.matchLabels.app=orders, spec.replicas=2, spec.ordinals.start=4`)
	report.has(`key-11=value(.*\n)?.*labels.tier=gold`)
	report.lacks(`collisionCount|revisionHistoryLimit`)
	require.Contains(t, savedFiles(t, dir)[t.Name()+"/account.txt"], `"revisionHistoryLimit":10`)
}

func TestLabelsSentWithAStatus(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	db := &dbv1.Database{ObjectMeta: s.meta("orders")}
	s.must(s.client.Create(s.Context(), db))
	db.Labels, db.Status.ReadyMembers = map[string]string{"tier": "gold"}, 1
	s.must(s.clientFor("operator").Status().Update(s.Context(), db))
	s.fail().leadsWith(`ignored: operator, .*: update status of Database orders: accepted without metadata.labels.tier,`)
}

func TestRepeatedEventsTakeOneLine(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.createOrders(1)
	for i := range 3 {
		s.scaleOrders(i + 2)
		s.must(s.clientFor("operator").Create(s.Context(), &corev1.Event{
			ObjectMeta: s.meta(fmt.Sprint("event-", i)), InvolvedObject: corev1.ObjectReference{Kind: "Database", Namespace: s.namespace, Name: "orders"},
			Type: corev1.EventTypeNormal, Reason: "Scaling", Message: fmt.Sprint("scaling to ", i+2),
		}))
	}
	report := s.fail()
	report.hasOnce(`Normal Scaling`)
	report.has(`Normal Scaling on Database orders, at least 3 times, the last time: scaling to 4$`)
}

func TestReadThatIsToldToWaitIsLeftOut(t *testing.T) {
	t.Parallel()
	s, proxy := newProxiedScene(t)
	proxy.Inject(faultproxy.Rule{Verbs: []faultproxy.Verb{faultproxy.Get}, Fault: func(_ context.Context, w http.ResponseWriter, _ faultproxy.Request) bool {
		w.WriteHeader(http.StatusTooManyRequests)
		return false
	}})
	require.Error(t, newClient(t, s.journal.For("operator", proxy.Config())).Get(s.Context(), s.key("settings"), &corev1.ConfigMap{}))
	s.fail().lacks(`(?i)too many`)
}

func TestObjectFromJustBeforeTheTest(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.doomed.end()
	s.must(s.backstage.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: s.meta("fixture")}))
	s.journal.ReportOnFailure(s.doomed)
	s.pollObject(&corev1.ConfigMap{}, "fixture")
	s.fail().lacks(`creates`)
}

func TestReadsAfterAWaitThatTimedOut(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	for range 4 {
		s.pollObject(&corev1.Service{}, "orders")
	}
	s.must(s.client.List(s.Context(), &corev1.PodList{}, client.InNamespace(s.namespace)))
	s.fail().leadsWith(`polled: +Pod list in shop, once: none found\n +before that, Service shop/orders, 40 times`)
}
