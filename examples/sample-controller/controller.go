// Package samplecontroller is a controller built on a generated clientset,
// informers and listers.
package samplecontroller

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"example.com/sample-controller/pkg/apis/samplecontroller/v1alpha1"
	"example.com/sample-controller/pkg/generated/clientset/versioned"
	"example.com/sample-controller/pkg/generated/informers/externalversions"
	listers "example.com/sample-controller/pkg/generated/listers/samplecontroller/v1alpha1"
)

// Run reconciles Foos until ctx ends. It makes one more replica available at
// each step. The replicas are only counted, so that the example needs no nodes.
func Run(ctx context.Context, clientset versioned.Interface) error {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]())
	defer queue.ShutDown()
	enqueue := func(obj any) {
		if foo, ok := obj.(*v1alpha1.Foo); ok {
			queue.Add(cache.MetaObjectToName(foo))
		}
	}

	factory := externalversions.NewSharedInformerFactory(clientset, 0)
	foos := factory.Samplecontroller().V1alpha1().Foos()
	if _, err := foos.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, obj any) { enqueue(obj) },
	}); err != nil {
		return err
	}
	factory.Start(ctx.Done())
	defer factory.Shutdown()
	context.AfterFunc(ctx, queue.ShutDown)

	for {
		name, shutDown := queue.Get()
		if shutDown {
			return nil
		}
		if err := reconcile(ctx, clientset, foos.Lister(), name); err != nil && !apierrors.IsNotFound(err) {
			utilruntime.HandleErrorWithContext(ctx, err, "Reconciling failed", "foo", name)
			queue.AddRateLimited(name)
		} else {
			queue.Forget(name)
		}
		queue.Done(name)
	}
}

func reconcile(ctx context.Context, clientset versioned.Interface, lister listers.FooLister, name cache.ObjectName) error {
	foo, err := lister.Foos(name.Namespace).Get(name.Name)
	if err != nil {
		return err
	}
	status := v1alpha1.FooStatus{
		ObservedGeneration: foo.Generation,
		Phase:              v1alpha1.FooScaling,
		AvailableReplicas:  min(foo.Status.AvailableReplicas+1, foo.Spec.Replicas),
	}
	if status.AvailableReplicas == foo.Spec.Replicas {
		status.Phase = v1alpha1.FooRunning
	}
	if status == foo.Status {
		return nil
	}
	foo = foo.DeepCopy()
	foo.Status = status
	_, err = clientset.SamplecontrollerV1alpha1().Foos(name.Namespace).UpdateStatus(ctx, foo, metav1.UpdateOptions{})
	return err
}
