package journal

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

func TestTestBorrowsTheManagersClient(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	manager, err := newOperator(s.journal.For("operator", plane.Config()), s.namespace, noFault)
	s.must(err)
	scale := func(members int) error {
		return manager.GetClient().Patch(s.Context(), &dbv1.Database{ObjectMeta: s.meta("orders")}, mergePatch(`{"spec": {"members": %d}}`, members))
	}
	s.must(manager.GetClient().Create(s.Context(), &dbv1.Database{ObjectMeta: s.meta("orders"), Spec: dbv1.DatabaseSpec{Members: 1}}))
	s.Cleanup(start(s, manager))
	s.untilObserved(1)
	var wg sync.WaitGroup
	wg.Go(func() { err = scale(2) })
	wg.Wait()
	s.must(err)
	require.Eventually(t, func() bool { return scale(3) == nil }, time.Minute, time.Millisecond)
	s.untilObserved(3)

	report := s.fail()
	report.has(`test +creates Database orders`)
	report.has(`test +Database orders: spec.members 1 → 2`)
	report.has(`test +Database orders: spec.members 2 → 3`)
	report.has(`operator +creates StatefulSet orders`)
}

func TestReconcilerOfANamedManagerSharesTheTestsClient(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.must(s.clientFor("db-controller").List(s.Context(), &dbv1.DatabaseList{}))
	s.createOrders(1)
	_, err := (&operator{Client: s.client}).Reconcile(s.Context(), ctrl.Request{NamespacedName: s.key("orders")})
	s.must(err)
	s.pollObject(&dbv1.Database{}, "orders")
	s.fail().lacks(`silence`)
}

func TestWritesOutsideTheTestsNamespaces(t *testing.T) {
	t.Parallel()
	for name, namespaces := range map[string]func(*scene) []string{
		"that an earlier test used": func(*scene) []string { return nil },
		"that the test did not name": func(s *scene) []string {
			s.journal.ReportOnFailure(&doomed{name: "another"}, "elsewhere")
			return []string{s.namespace}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, journal.Options{})
			operator, system := s.clientFor("operator"), newNamespace(t, s.backstage)
			s.must(s.client.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: "settings"}}))
			s.doomed.end()

			s.journal.ReportOnFailure(s.doomed, namespaces(s)...)
			s.createOrders(1)
			s.must(operator.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: "orders"}}))
			require.Error(t, operator.Create(s.Context(), newStatefulSet(system, "orders", -1)))
			s.pollObject(&dbv1.Database{}, "orders")
			report := s.fail()
			report.leadsWith(`refused: operator, .*: create StatefulSet ` + system + `/orders: spec.replicas`)
			report.leadsWith(`silence: operator wrote only outside this test's namespaces`)
		})
	}
}

func TestRemovalByAnOutsider(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]func(*scene, *dbv1.Database){
		"merge patch": func(s *scene, _ *dbv1.Database) { s.scaleOrders(3) },
		"JSON patch": func(s *scene, db *dbv1.Database) {
			s.must(s.client.Patch(s.Context(), db, client.RawPatch(types.JSONPatchType, []byte(`[{"op": "replace", "path": "/spec/members", "value": 3}]`))))
		},
		"update": func(s *scene, db *dbv1.Database) {
			db.Spec.Members = 3
			s.must(s.client.Update(s.Context(), db))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, journal.Options{})
			db := &dbv1.Database{ObjectMeta: s.meta("orders"), Spec: dbv1.DatabaseSpec{Members: 1}}
			db.Annotations = map[string]string{"restart": "yes", "own": "yes"}
			s.must(s.client.Create(s.Context(), db))
			s.must(s.client.Patch(s.Context(), db, mergePatch(`{"metadata": {"annotations": {"own": null}}}`)))
			s.must(s.backstage.Patch(s.Context(), db, mergePatch(`{"metadata": {"annotations": {"restart": null}}}`)))
			write(s, db)
			s.pollObject(&dbv1.Database{}, "orders")
			report := s.fail()
			report.has(`test +Database orders: metadata.annotations.own yes → unset$`)
			report.has(`someone +Database orders: metadata.annotations.* → unset$`)
			report.has(`test +Database orders: spec.members 1 → 3, generation 2$`)
			report.lacks(`last \d writes`)
		})
	}
}

func TestScaleIsToldOfWhoeverScaled(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	operator, members := s.clientFor("operator"), newStatefulSet(s.namespace, "orders", 1)
	s.must(operator.Create(s.Context(), members))
	scale := func(replicas int32) {
		_, err := s.clientset.AppsV1().StatefulSets(s.namespace).UpdateScale(s.Context(), "orders",
			&autoscalingv1.Scale{ObjectMeta: s.meta("orders"), Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}, metav1.UpdateOptions{})
		s.must(err)
	}
	scale(5)
	s.must(operator.Patch(s.Context(), members, mergePatch(`{"metadata": {"labels": {"a": "b"}}}`)))
	scale(7)
	s.must(s.backstage.Get(s.Context(), s.key("orders"), members))
	members.Labels["c"] = "d"
	s.must(operator.Update(s.Context(), members))
	report := s.fail()
	report.has(`test +scale of StatefulSet orders: spec.replicas 1 → 5, generation 2\n.*operator +StatefulSet orders: metadata.labels.a=b$`)
	report.has(`test +scale of StatefulSet orders: spec.replicas 5 → 7, generation 3\n.*operator +StatefulSet orders: metadata.labels.c=d$`)
}

func TestNotFoundIsNotAlwaysGone(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.createOrders(1)
	s.poll(func(ctx context.Context) error {
		for _, path := range []string{"v1/namespaces/" + s.namespace + "/databases/orders/scale", "v2/namespaces/" + s.namespace + "/databases/orders"} {
			require.Error(t, s.clientset.CoreV1().RESTClient().Get().AbsPath("/apis/example.com", path).Do(ctx).Error())
		}
		return nil
	})
	report := s.fail()
	report.leadsWith(`scale of Database shop/orders, 10 times.*not found`)
	report.lacks(`gone`)
}

func TestDeleteAllOfLeavesPodsTerminating(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newScene(t, journal.Options{Dir: dir})
	pod := &corev1.Pod{ObjectMeta: s.meta("member"), Spec: corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "db", Image: "db"}}}}
	s.must(s.client.Create(s.Context(), pod))
	s.must(s.client.Create(s.Context(), newStatefulSet(s.namespace, "orders", 1)))
	s.must(s.client.DeleteAllOf(s.Context(), &corev1.Pod{}, client.InNamespace(s.namespace)))
	s.must(s.client.DeleteAllOf(s.Context(), &appsv1.StatefulSet{}, client.InNamespace(s.namespace), client.PropagationPolicy(metav1.DeletePropagationForeground)))
	s.must(s.clientFor("operator").Patch(s.Context(), pod, mergePatch(`{"metadata": {"labels": {"a": "b"}}}`)))
	report := s.fail()
	report.has(`test +deletes Pod member: terminating$`)
	report.has(`test +deletes StatefulSet orders: terminating, held by finalizers foregroundDeletion$`)
	report.has(`operator +Pod member: metadata.labels.a=b$`)
	for name, content := range savedFiles(t, dir) {
		require.NotContains(t, content, "is gone", name)
	}
}

func TestCleanUpThatGoesPastTheJournal(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.createOrders(1)
	held := &corev1.ConfigMap{ObjectMeta: s.meta("held")}
	held.Finalizers = []string{finalizer}
	s.must(s.client.Create(s.Context(), held))
	s.pollObject(&dbv1.Database{}, "orders")
	s.doomed.Cleanup(func() {
		s.must(s.backstage.Delete(s.Context(), &dbv1.Database{ObjectMeta: s.meta("orders")}))
		s.must(s.backstage.Delete(s.Context(), held))
		time.Sleep(1100 * time.Millisecond) // A slow clean-up.
	})
	report := s.fail()
	report.has(`^What happened, up to the failure between \+\S+ and \+\S+:`)
	report.lacks(`is gone|: terminating|before the failure`)
	report.has(`note: +deleted since last seen, perhaps by clean-up: Database orders, ConfigMap held$`)
}
