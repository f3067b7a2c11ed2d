package controller_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/waiter-gen/waiter-gen/runtime/report"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	dbv1 "example.com/operator/api/v1"
	"example.com/operator/test/waiters"
)

var _ = Describe("A Database", func() {
	It("rolls out, and stays so", specTimeout, func(ctx SpecContext) {
		create(ctx, "orders", dbv1.DatabaseSpec{Members: 3})
		orders := await.DatabaseAt(client.ObjectKey{Namespace: namespace, Name: "orders"})

		db := orders.ShouldBe(ctx, waiters.DatabaseIsRolledOut)
		Expect(db.Status.ReadyMembers).To(BeEquivalentTo(3))
		Expect(orders.Stays(ctx, 100*time.Millisecond, waiters.DatabaseIsReady)).To(Succeed())
	})

	It("scales", specTimeout, func(ctx SpecContext) {
		db := create(ctx, "orders", dbv1.DatabaseSpec{Members: 1})
		await.Database(db).ShouldBe(ctx, waiters.DatabaseIsRolledOut)

		// The status says RolledOut until the controller reacts, but of the old generation.
		scale(ctx, db, 5)
		await.Database(db).Described("after scaling up").ShouldBe(ctx, waiters.DatabaseIsRolledOut)
		Expect(db.Status.ReadyMembers).To(BeEquivalentTo(5))
	})

	It("is refused an unknown version", specTimeout, func(ctx SpecContext) {
		db := create(ctx, "orders", dbv1.DatabaseSpec{Members: 1, Version: "9"})

		err := await.Ready(ctx, db)
		Expect(err).To(MatchError(waiter.ErrFailed))
		Expect(err).To(MatchError(ContainSubstring("UnsupportedVersion")))
	})

	It("publishes its endpoint", specTimeout, func(ctx SpecContext) {
		db := create(ctx, "orders", dbv1.DatabaseSpec{Members: 3})

		await.Database(db).ShouldMatch(ctx, HaveField("Status.Endpoint", "orders."+namespace+".svc:5432"))
	})

	It("gains a quorum before its last member, and is never degraded", specTimeout, func(ctx SpecContext) {
		observer, err := waiters.ObserveDatabase(ctx, databases, waiter.Selector{}, waiter.Options{})
		Expect(err).NotTo(HaveOccurred())
		report.SaveOnFailure(GinkgoT(), "../../_output", observer)

		db := create(ctx, "orders", dbv1.DatabaseSpec{Members: 5})
		Expect(observer.Await(ctx, waiters.DatabaseIsRolledOut)).Error().NotTo(HaveOccurred())
		Expect(await.Delete(ctx, db)).To(Succeed())

		events, err := observer.Stop(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(events[len(events)-1].Action).To(Equal(waiter.Deleted))
		Expect(observer.InOrder(ctx,
			waiters.DatabaseHasCondition(dbv1.Available, metav1.ConditionFalse),
			waiters.DatabaseIsReady,
			waiters.DatabaseIsScaled,
		)).To(Succeed())
		Expect(observer.Never(ctx, waiters.DatabaseHasCondition(dbv1.Degraded, metav1.ConditionTrue))).To(Succeed())
	})

	It("rolls out beside others", specTimeout, func(ctx SpecContext) {
		for _, name := range []string{"orders", "carts", "users"} {
			create(ctx, name, dbv1.DatabaseSpec{Members: 3})
		}

		var all dbv1.DatabaseList
		await.DatabaseList(&all, client.InNamespace(namespace)).ShouldBe(ctx, waiter.Exactly(3), waiters.DatabaseIsRolledOut)
		Expect(all.Items).To(HaveExactElements(HaveField("Name", "carts"), HaveField("Name", "orders"), HaveField("Name", "users")))
	})

	It("tells a handler in the manager of changes to its spec alone", specTimeout, func(ctx SpecContext) {
		sizes := make(chan int32, 100)
		handler := waiter.Handler[*dbv1.Database]{
			Filters: []waiter.Filter[*dbv1.Database]{waiters.PredicateFilter[*dbv1.Database](predicate.GenerationChangedPredicate{})},
			OnCreate: func(_ context.Context, db *dbv1.Database) error {
				sizes <- db.Spec.Members
				return nil
			},
			OnUpdate: func(_ context.Context, _, db *dbv1.Database) error {
				sizes <- db.Spec.Members
				return nil
			},
		}
		cached := waiters.DatabaseClient(env.Manager.GetCache(), namespace)
		Expect(env.Manager.Add(waiter.AsRunnable(waiters.HandleDatabaseEvents, cached, waiter.Selector{}, waiter.Options{}, handler))).To(Succeed())

		db := create(ctx, "orders", dbv1.DatabaseSpec{Members: 3})
		Eventually(ctx, sizes).Should(Receive(BeEquivalentTo(3)))
		for _, members := range []int32{5, 1} {
			await.Database(db).ShouldBe(ctx, waiters.DatabaseIsRolledOut)
			scale(ctx, db, members)

			// Events come in order, so any update of the status would be next.
			var next int32
			Eventually(ctx, sizes).Should(Receive(&next))
			Expect(next).To(Equal(members))
		}
	})
})
