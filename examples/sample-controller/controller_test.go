package samplecontroller

import (
	"context"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	"example.com/sample-controller/pkg/apis/samplecontroller/v1alpha1"
	"example.com/sample-controller/pkg/generated/clientset/versioned"
	"example.com/sample-controller/pkg/generated/clientset/versioned/fake"
	"example.com/sample-controller/pkg/generated/waiters"
)

func TestWithFakeClientset(t *testing.T) {
	clientset := fake.NewSimpleClientset()
	testController(t, clientset, clientset)
}

func TestWithRealClientset(t *testing.T) {
	config := startControlPlane(t)
	// With a clientset for each, the journal of a failed test tells who wrote what.
	j := journal.New(journal.Options{})
	j.ReportOnFailure(t)
	testController(t, versioned.NewForConfigOrDie(j.ForTest(config)), versioned.NewForConfigOrDie(j.For("controller", config)))
}

func testController(t *testing.T, clientset, ofController versioned.Interface) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// The clientset's resource client goes to the helpers as it is.
	foos := clientset.SamplecontrollerV1alpha1().Foos("default")
	observer, err := waiters.ObserveFoo(ctx, foos, waiter.Selector{}, waiter.Options{})
	must(t, err)

	foo := &v1alpha1.Foo{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1alpha1.FooSpec{Replicas: 3}}
	_, err = foos.Create(ctx, foo, metav1.CreateOptions{})
	must(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- Run(ctx, ofController) }()
	t.Cleanup(func() { must(t, <-stopped) })

	foo, err = waiters.WaitForFooReady(ctx, foos, "web", waiter.Options{})
	must(t, err)
	if foo.Status.AvailableReplicas != 3 {
		t.Errorf("%d replicas are available, want 3", foo.Status.AvailableReplicas)
	}

	must(t, foos.Delete(ctx, "web", metav1.DeleteOptions{}))
	must(t, waiters.WaitForFooDeleted(ctx, foos, "web", waiter.Options{}))

	events, err := observer.Stop(ctx)
	must(t, err)
	must(t, observer.InOrder(ctx, waiters.FooInPhase(v1alpha1.FooScaling), waiters.FooInPhase(v1alpha1.FooRunning)))
	var available []int32
	for _, event := range events {
		available = append(available, event.Obj.Status.AvailableReplicas)
	}
	if want := []int32{0, 1, 2, 3}; !slices.Equal(slices.Compact(available), want) {
		t.Errorf("the available replicas went %v, want %v", available, want)
	}
}
