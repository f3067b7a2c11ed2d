package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/diagnose"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

const (
	eventsPerPod = 4
	// theCause is in a Warning about each broken Pod, so it takes both the Pod and its Events to find.
	theCause = "no such volume"
)

// failedWait returns the error of a wait on one object that cannot pass.
type failedWait func(ctx context.Context, obj ctrlclient.Object) error

// causes fails a wait in a crowded namespace, on each sort of client, and gives the worst of them.
func (b *bench) causes(ctx context.Context) ([]line, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var lines []line
	for _, pods := range []int{max(b.listedPods/growth, 1), b.listedPods} {
		subjects, err := b.cluster.newCrowd(ctx, pods)
		if err != nil {
			return nil, err
		}
		waits, err := b.cluster.failedWaits(ctx, subjects[0].GetNamespace())
		if err != nil {
			return nil, err
		}
		var slowest seconds
		for i, subject := range []struct {
			title string
			limit float64
		}{{"a Pod", 30}, {"a Deployment", 30}, {"another kind with one Pod", 100}} {
			var most bytesUsed
			for client, wait := range waits {
				var s sample
				if err := race(b.fewRounds, contender{client + ", " + subject.title, &s, func() (sample, error) { return explain(ctx, wait, subjects[i]) }}); err != nil {
					return nil, err
				}
				most, slowest = max(most, s.Memory), max(slowest, s.Time)
			}
			lines = append(lines, figure(fmt.Sprintf("Allocated for %s, among %v Pods", subject.title, count(pods)), most).inAtMostMiB(subject.limit))
		}
		lines = append(lines, figure("The slowest of those searches", slowest).inAtMost(2))
	}
	return lines, nil
}

func explain(ctx context.Context, wait failedWait, subject ctrlclient.Object) (sample, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	err := wait(ctx, subject.DeepCopyObject().(ctrlclient.Object))
	took := time.Since(start)
	runtime.ReadMemStats(&after)
	var failure *waiter.Error
	if !errors.As(err, &failure) || !strings.Contains(err.Error(), theCause) {
		return sample{}, errors.Join(errors.New("the wait did not name its cause"), err)
	}
	return sample{Time: seconds((took - failure.Elapsed).Seconds()), Memory: bytesUsed(after.TotalAlloc - before.TotalAlloc)}, nil
}

func failAtOnce[T waiter.Object](T) (bool, error) { return false, waiter.Failure("it is broken") }

func (c *cluster) failedWaits(ctx context.Context, namespace string) (map[string]failedWait, error) {
	config := c.plane.Config()
	cache, err := ctrlcache.New(config, ctrlcache.Options{DefaultNamespaces: map[string]ctrlcache.Config{namespace: {}}})
	if err != nil {
		return nil, err
	}
	go func() { _ = cache.Start(ctx) }() // A cache that does not start fails the reads below.
	cache.WaitForCacheSync(ctx)
	// A manager has these informers before any wait.
	err = errors.Join(cache.List(ctx, &corev1.PodList{}), cache.List(ctx, &appsv1.DeploymentList{}), cache.List(ctx, &corev1.ConfigMapList{}))
	plain, plainErr := ctrlclient.New(config, ctrlclient.Options{})
	watching, watchingErr := ctrlclient.NewWithWatch(config, ctrlclient.Options{})
	managers, managersErr := ctrlclient.New(config, ctrlclient.Options{Cache: &ctrlclient.CacheOptions{Reader: cache}})
	awaiting := func(client ctrlclient.Client) failedWait {
		return func(ctx context.Context, obj ctrlclient.Object) error {
			return waiters.NewAwait(client, waiter.Options{}).Object(obj).Until(ctx, failAtOnce)
		}
	}
	hook := waiter.Options{Diagnose: diagnose.RootCauses(kubernetes.NewForConfigOrDie(config), diagnose.Options{})}
	objects := dynamic.NewForConfigOrDie(config)
	return map[string]failedWait{
		"client.New": awaiting(plain), "NewWithWatch": awaiting(watching), "a manager's client": awaiting(managers),
		"a clientset": func(ctx context.Context, obj ctrlclient.Object) error {
			gvk, err := plain.GroupVersionKindFor(obj)
			if err == nil {
				resource := objects.Resource(gvk.GroupVersion().WithResource(strings.ToLower(gvk.Kind) + "s")).Namespace(namespace)
				_, err = waiter.WaitForObjectState(ctx, resource, obj.GetName(), hook, failAtOnce[*unstructured.Unstructured])
			}
			return err
		},
	}, errors.Join(err, plainErr, watchingErr, managersErr)
}

// newCrowd fills a namespace with Pods and Warnings. It returns a broken Pod, a Deployment that has one, and a
// ConfigMap that has one. The search knows no more of a ConfigMap than of a custom kind.
func (c *cluster) newCrowd(ctx context.Context, pods int) ([]ctrlclient.Object, error) {
	namespace, err := c.newPods(ctx, pods)
	if err != nil {
		return nil, err
	}
	warn := func(name string, about corev1.ObjectReference, message string) error {
		about.Kind, about.Namespace = "Pod", namespace
		_, err := c.admin.Events(namespace).Create(ctx, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: name}, InvolvedObject: about, Type: corev1.EventTypeWarning, Reason: "FailedMount", Message: message,
		}, metav1.CreateOptions{})
		return err
	}
	errs := []error{inParallel(pods*eventsPerPod, func(i int) error {
		return warn(objectName(i), corev1.ObjectReference{Name: objectName(i / eventsPerPod), UID: types.UID(objectName(i / eventsPerPod))}, "it has since recovered")
	})}

	client, err := ctrlclient.New(c.plane.Config(), ctrlclient.Options{})
	if err != nil {
		return nil, err
	}
	// The names sort last, so that a search meets them last.
	create := func(obj ctrlclient.Object, name string, owner ctrlclient.Object) ctrlclient.Object {
		obj.SetNamespace(namespace)
		obj.SetName("the-" + name)
		if owner != nil {
			gvk, err := client.GroupVersionKindFor(owner)
			obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, gvk)})
			errs = append(errs, err)
		}
		errs = append(errs, client.Create(ctx, obj))
		return obj
	}
	brokenPod := func(name string, owner ctrlclient.Object) ctrlclient.Object {
		pod := newPod(0, false)
		pod.Labels = map[string]string{"app": name}
		create(pod, name, owner)
		errs = append(errs, warn(pod.Name, corev1.ObjectReference{Name: pod.Name, UID: pod.UID}, theCause))
		return pod
	}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}, Spec: newPod(0, false).Spec}
	deployment := create(&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}}, "web", nil)
	brokenPod("web", create(&appsv1.ReplicaSet{ObjectMeta: template.ObjectMeta, Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}}, "web", deployment))
	other := create(&corev1.ConfigMap{}, "other", nil)
	brokenPod("other", other)
	return []ctrlclient.Object{brokenPod("lone", nil), deployment, other}, errors.Join(errs...)
}
