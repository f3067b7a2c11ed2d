package helpers

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

type oneDatabase struct{ DatabaseInterface }

func (oneDatabase) Get(_ context.Context, name string, _ metav1.GetOptions) (*dbv1.Database, error) {
	return &dbv1.Database{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: dbv1.DatabaseSpec{Members: 3}}, nil
}

type claimCheck func(*corev1.PersistentVolumeClaim) (bool, error)

func TestCallSites(t *testing.T) {
	ctx, meta := t.Context(), metav1.ObjectMeta{Namespace: "shop", Name: "orders"}
	core := fake.NewClientset(
		&corev1.Pod{ObjectMeta: meta, Status: corev1.PodStatus{Phase: corev1.PodRunning}},
		&corev1.PersistentVolumeClaim{ObjectMeta: meta},
	).CoreV1()
	check := func(obj metav1.Object, err error) {
		t.Helper()
		if err != nil || obj.GetName() != "orders" {
			t.Errorf("got %v, %v", obj, err)
		}
	}

	check(WaitForPodReady(ctx, core.Pods("shop"), "orders"))
	check(WaitForPodState(ctx, core.Pods("shop"), "orders", WaitForStateOptions{TolerateDelete: true}, IsRunning, IsRunning))
	more := []func(*corev1.Pod) (bool, error){IsRunning}
	check(WaitForPodState(ctx, core.Pods("shop"), "orders", WaitForStateOptions{}, IsRunning, more...))
	var exists claimCheck = func(*corev1.PersistentVolumeClaim) (bool, error) { return true, nil }
	check(WaitForPVCState(ctx, core.PersistentVolumeClaims("shop"), "orders", WaitForStateOptions{}, exists))
	var databases DatabaseInterface = oneDatabase{}
	check(WaitForDatabaseState(ctx, databases, "orders", WaitForStateOptions{}, func(db *dbv1.Database) (bool, error) {
		return db.Spec.Members == 3, nil
	}))
}
