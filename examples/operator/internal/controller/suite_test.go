package controller_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	dbv1 "example.com/operator/api/v1"
	"example.com/operator/test/testenv"
	"example.com/operator/test/waiters"
)

// Ginkgo ends a spec's context after this, and with it any wait.
const specTimeout = SpecTimeout(time.Minute)

var (
	env   *testenv.Environment
	await *waiters.Await

	// Each spec has a namespace of its own.
	namespace string
	databases waiter.Client[*dbv1.DatabaseList]
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Controller Suite")
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	var err error
	env, err = testenv.Start("../../config/crd/bases", 10*time.Millisecond)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	await = waiters.NewAwait(env.Client, waiter.Options{Timeout: 30 * time.Second})
})

var _ = BeforeEach(func(ctx SpecContext) {
	env.Journal.ReportOnFailure(GinkgoT())
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "shop-"}}
	Expect(env.Client.Create(ctx, created)).To(Succeed())
	namespace = created.Name
	databases = waiters.DatabaseClient(env.Client, namespace)
})

func create(ctx context.Context, name string, spec dbv1.DatabaseSpec) *dbv1.Database {
	GinkgoHelper()
	db := &dbv1.Database{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec}
	Expect(env.Client.Create(ctx, db)).To(Succeed())
	return db
}

func scale(ctx context.Context, db *dbv1.Database, members int32) {
	GinkgoHelper()
	Expect(await.Database(db).Patch(ctx, func(db *dbv1.Database) error {
		db.Spec.Members = members
		return nil
	})).To(Succeed())
}
