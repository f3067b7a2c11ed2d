package journal

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

const selectorMismatch = "create StatefulSet orders: spec.template.metadata.labels: `selector` does not match template `labels`$"

func TestPlantedFaults(t *testing.T) {
	t.Parallel()
	pollOrders := func(s *scene) { s.pollObject(&dbv1.Database{}, "orders") }
	createAndPoll := func(writes int) func(*scene) {
		return func(s *scene) {
			s.createOrders(2)
			s.until(func() bool { return s.operatorsWrites.Load() >= int32(writes) })
			pollOrders(s)
		}
	}
	for _, c := range []struct {
		fault    fault
		test     func(*scene)
		deciding string
	}{
		{invalidChild, func(s *scene) {
			s.createOrders(2)
			s.untilEvent("FailedCreate")
			s.poll(func(ctx context.Context) error {
				_, err := s.clientset.AppsV1().StatefulSets(s.namespace).Get(ctx, "orders", metav1.GetOptions{})
				return err
			})
		}, `polled: +StatefulSet shop/orders, 10 times over \S+: not found\n  refused: operator, .*: ` + selectorMismatch},

		{failsAfterChange, func(s *scene) {
			s.createOrders(2)
			s.untilObserved(1)
			s.scaleOrders(3)
			databases := dynamic.NewForConfigOrDie(s.journal.ForTest(plane.Config())).Resource(databaseVersion.WithResource("databases"))
			s.poll(func(ctx context.Context) error {
				_, err := databases.Namespace(s.namespace).Get(ctx, "orders", metav1.GetOptions{})
				return err
			})
		}, `polled: +Database shop/orders, 10 times over \S+: the status is stale \(generation 2, observed 1\)`},

		{miscounts, func(s *scene) {
			s.createOrders(2)
			s.untilObserved(1)
			s.makeReady(2)
			s.untilOrders(func(db *dbv1.Database) bool { return db.Status.ReadyMembers == 1 })
			pollOrders(s)
		}, `polled: .*Available=False \(Starting: 1 of 2 are up\); status.readyMembers=1$`},

		{missingWatch, func(s *scene) {
			s.createOrders(2)
			s.untilObserved(1)
			pollOrders(s) // The operator also reconciles for its own write.
			s.makeReady(1)
			s.makeReady(2)
			pollOrders(s)
		}, `silence: operator wrote nothing in the \S+ after the test's last 2 writes \(StatefulSet orders: status.readyReplicas 1 → 2.*\); it does not watch the kind StatefulSet$`},

		{offByOne, func(s *scene) {
			s.createOrders(1)
			s.untilObserved(1)
			for members := 3; members <= 8; members++ { // A long history must not bury its end.
				s.scaleOrders(members)
				s.untilObserved(int64(members) - 1)
			}
			s.pollObject(&appsv1.StatefulSet{}, "orders")
		}, `test +Database orders: spec.members 7 → 8.*\n.*operator +StatefulSet orders: spec.replicas 6 → 7`},

		{keepsFinalizer, func(s *scene) {
			s.createOrders(2)
			s.untilObserved(1)
			s.must(s.client.Delete(s.Context(), &dbv1.Database{ObjectMeta: s.meta("orders")}))
			pollOrders(s)
		}, `polled: .*: terminating, held by finalizers example.com/backup`},

		{wrongStatusWrite, createAndPoll(3),
			`ignored: operator, .*: update Database orders: accepted without its status, which only a write to the status subresource changes$`},

		{fieldNotInCRD, createAndPoll(4),
			`ignored: operator, .*: patch status of Database orders: accepted without status.endpoint, which the CRD may lack$`},

		{staleWrite, createAndPoll(9),
			`refused: operator, \d+ times: update status of Database orders: conflict`},

		{hotLoop, func(s *scene) {
			s.createOrders(2)
			versions := map[string]bool{}
			s.untilOrders(func(db *dbv1.Database) bool {
				versions[db.ResourceVersion] = true
				return len(versions) > 12
			})
			pollOrders(s)
		}, `loop: +operator, \d+ times: Database orders: status.conditions\[Available\].message`},

		{onlyWarns, func(s *scene) {
			s.createOrders(2)
			s.untilEvent("NoLicence")
			s.poll(func(ctx context.Context) error {
				return s.client.List(ctx, &appsv1.StatefulSetList{}, client.InNamespace(s.namespace), client.MatchingLabels{"app": "orders"})
			})
		}, `polled: +StatefulSet list in shop \(app=orders\), 10 times over \S+: none found\n(.*\n)*.*Warning NoLicence.*: no licence for 2 members$`},
	} {
		t.Run(string(c.fault), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, journal.Options{})
			s.startOperator(plane.Config(), c.fault)
			c.test(s)
			s.fail().leadsWith(c.deciding)
		})
	}
}

func TestOperatorWithoutRights(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.must(s.backstage.Create(s.Context(), &rbacv1.Role{ObjectMeta: s.meta("operator"), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"example.com", "events.k8s.io"}, Resources: []string{"*"}, Verbs: []string{"*"}},
		{APIGroups: []string{"apps"}, Resources: []string{"*"}, Verbs: []string{"list", "watch"}},
	}}))
	s.must(s.backstage.Create(s.Context(), &rbacv1.RoleBinding{
		ObjectMeta: s.meta("operator"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "operator"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "robot"}},
	}))
	robot := plane.Config()
	robot.Impersonate.UserName = "robot"
	s.startOperator(robot, noFault)
	s.createOrders(2)
	s.untilEvent("FailedCreate")
	s.pollObject(&appsv1.StatefulSet{}, "orders")
	s.fail().leadsWith(`refused: operator, .*: create StatefulSet orders: .*User "robot" cannot create resource "statefulsets"`)
}

func TestOperatorThatWasNeverStarted(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	_, err := newOperator(s.journal.For("operator", plane.Config()), s.namespace, noFault)
	s.must(err)
	s.createOrders(2)
	s.pollObject(&dbv1.Database{}, "orders")
	s.fail().leadsWith(`silence: operator wrote nothing .* \(creates Database orders: spec.members=2\); it has never made a request$`)
}

func TestManagersClient(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	manager := s.startOperator(plane.Config(), failsAfterChange)
	cached, orders := manager.GetClient(), &dbv1.Database{ObjectMeta: s.meta("orders")}
	s.until(func() bool { return cached.List(s.Context(), &dbv1.DatabaseList{}) == nil })
	s.must(cached.Create(s.Context(), orders))
	s.untilObserved(1)
	s.poll(func(ctx context.Context) error { return cached.Get(ctx, s.key("orders"), orders) })
	s.must(cached.Patch(s.Context(), orders, mergePatch(`{"spec": {"members": 3}}`)))
	s.poll(func(ctx context.Context) error { return cached.Get(ctx, s.key("orders"), orders) })

	report := s.fail()
	report.leadsWith(`polled: .*a manager's cache, whose reads cannot be seen; the report starts from what was written\n` +
		`  status: +Database orders: the status is stale \(generation 2, observed 1\)`)
	report.has(`test +Database orders: spec.members 0 → 3`)
}

// This is how kubebuilder's scaffold tests a controller.
func TestReconcileCalledByTheTest(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.createOrders(2)
	for range 2 {
		_, err := (&operator{Client: s.client}).Reconcile(s.Context(), ctrlRequest(s.key("orders")))
		s.must(err)
	}
	s.must(s.client.Get(s.Context(), s.key("orders"), &dbv1.Database{}))
	report := s.fail()
	report.leadsWith(`polled: +Database shop/orders, once: Available=False`)
	report.has(`operator +creates StatefulSet orders: .*spec.replicas=2`)
}

func TestRootCausesOfWhatWasPolled(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	members := newStatefulSet(s.namespace, "orders", 1)
	s.must(s.client.Create(s.Context(), members))
	pod := &corev1.Pod{ObjectMeta: s.meta("orders-0"), Spec: members.Spec.Template.Spec}
	pod.Labels = members.Spec.Template.Labels
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(members, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
	s.must(s.backstage.Create(s.Context(), pod))
	s.must(s.backstage.Status().Patch(s.Context(), pod, mergePatch(`{"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no memory"}]}}`)))
	s.pollObject(members, "orders")
	report := s.fail()
	report.leadsWith(`Pod orders-0: .*no memory`)
	report.has(`~\S+ backstage +creates Pod orders-0`)
}

func TestChangesAreToldOfWhoeverMadeThem(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.createOrders(2)
	orders := &dbv1.Database{ObjectMeta: s.meta("orders")}
	s.must(s.backstage.Patch(s.Context(), orders, mergePatch(`{"metadata": {"labels": {"tier": "gold"}}}`)))
	s.must(s.backstage.Status().Patch(s.Context(), orders, mergePatch(`{"status": {"readyMembers": 2}}`)))
	s.scaleOrders(3) // Its answer is the first to show the other two.
	s.scaleOrders(3)
	report := s.fail()
	report.has(`backstage +Database orders: status.readyMembers=2, metadata.labels.tier=gold$`)
	report.has(`test +Database orders: spec.members 2 → 3, generation 2$`)
	report.has(`test +writes Database orders, which changes nothing$`)
}

func TestOnlyTheLastWaitIsPolled(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	for _, name := range []string{"passed", "second"} {
		s.must(s.client.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: s.meta(name)}))
	}
	s.pollObject(&corev1.ConfigMap{}, "passed")
	turn := 0
	s.poll(func(ctx context.Context) error {
		if turn++; turn == 4 {
			s.must(s.backstage.Create(ctx, &dbv1.Database{ObjectMeta: s.meta("first")}))
		}
		_ = s.client.Get(ctx, s.key("first"), &dbv1.Database{})
		return s.client.Get(ctx, s.key("second"), &corev1.ConfigMap{})
	})
	report := s.fail()
	report.leadsWith(`polled: +Database shop/first, 10 times.*\n +as read: \S+ found; then no change for \S+\n +ConfigMap shop/second, 10 times`)
	report.lacks(`shop/passed`)
}

func TestWhatWasOvercomeIsOnlyCounted(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	settings := &corev1.ConfigMap{ObjectMeta: s.meta("settings")}
	s.must(s.client.Create(s.Context(), settings))
	_ = s.client.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: s.meta("settings")})
	stale := settings.DeepCopy()
	for i := range 2 {
		settings.Data = map[string]string{"size": fmt.Sprint(i)}
		s.must(s.client.Update(s.Context(), settings))
		if i == 0 {
			_ = s.client.Update(s.Context(), stale)
		}
	}
	report := s.fail()
	report.lacks(`refused`)
	report.has(`routine refusals: conflict once, "already exists" once$`)
}

func TestLongHistoryIsCutFromTheStart(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	other := s.clientFor("operator")
	write := func(c client.Client, name string) {
		s.must(c.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: s.meta(name)}))
		s.must(c.Patch(s.Context(), &corev1.ConfigMap{ObjectMeta: s.meta(name)}, mergePatch(`{"data": {%q: "x"}}`, name)))
	}
	for i := range 30 {
		write(s.client, fmt.Sprint("step-", i))
		write(other, fmt.Sprint("reply-", i))
	}
	for i := range 60 {
		write(other, fmt.Sprint("later-", i))
	}
	report := s.fail()
	report.lacks(`step-0\b`)
	report.has(`changes: … \d+ earlier lines\n(.*\n)?.*test +ConfigMap step-29(.*\n)+.*reply-29(.*\n)+.*… \d+ lines\n(.*\n)+.*later-59`)
}
