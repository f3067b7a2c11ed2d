package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dbv1 "example.com/operator/api/v1"
	"example.com/operator/test/testenv"
)

// failOrdinarily runs a test that uses no helper of waiter-gen's.
func failOrdinarily(ctx context.Context, env *testenv.Environment) error {
	heading("The journal: an ordinary Eventually that fails on purpose, and the report that explains it")
	t := &printedTest{}
	env.Journal.ReportOnFailure(t)
	g := gomega.NewGomega(t.fail)

	db := &dbv1.Database{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "invoices"}, Spec: dbv1.DatabaseSpec{Members: 1}}
	isHealthy := func() bool {
		return env.Client.Get(ctx, client.ObjectKeyFromObject(db), db) == nil && db.Status.ObservedGeneration == db.Generation &&
			meta.IsStatusConditionTrue(db.Status.Conditions, dbv1.Available) && meta.IsStatusConditionFalse(db.Status.Conditions, dbv1.Degraded)
	}
	if err := env.Client.Create(ctx, db); err != nil {
		return err
	}
	g.Eventually(ctx, isHealthy, time.Minute).Should(gomega.BeTrue())
	if err := env.Client.Patch(ctx, db, client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"version": "18"}}`))); err != nil {
		return err
	}
	g.Eventually(ctx, isHealthy, 2*time.Second, 100*time.Millisecond).Should(gomega.BeTrue())

	t.cleanup()
	if !t.Failed() {
		return errors.New("the Eventually did not fail")
	}
	return nil
}

// printedTest stands in for testing.T or GinkgoT().
type printedTest struct {
	failed  atomic.Bool
	cleanup func()
}

func (t *printedTest) fail(message string, _ ...int) {
	fmt.Printf("%s\n\n", message)
	t.failed.Store(true)
}

func (t *printedTest) Cleanup(f func())                { t.cleanup = f }
func (t *printedTest) Failed() bool                    { return t.failed.Load() }
func (t *printedTest) Helper()                         {}
func (t *printedTest) Logf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (t *printedTest) Name() string                    { return "demo" }
