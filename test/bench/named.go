package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/event"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/cli-utils/pkg/kstatus/watcher"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

const (
	stampKey     = "stamp"
	pollInterval = 100 * time.Millisecond
)

var errWatchClosed = errors.New("the watch closed")

// goal is that a named ConfigMap holds a stamp.
type goal struct {
	namespace, name, stamp string
	// judged is called for each version that a wait looks at.
	judged func()
}

func (g goal) of(i int) goal {
	g.name = objectName(i)
	return g
}

func (g goal) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: g.name}, Data: map[string]string{stampKey: g.stamp}}
}

func (g goal) holds(configMap *corev1.ConfigMap) (bool, error) {
	g.judged()
	return configMap.Data[stampKey] == g.stamp, nil
}

func (g goal) holdsAfter(e watch.Event) (bool, error) {
	configMap, ok := e.Object.(*corev1.ConfigMap)
	if !ok {
		return false, fmt.Errorf("the watch delivered %v", e.Object)
	}
	return g.holds(configMap)
}

func (g goal) selector() fields.Selector {
	return fields.OneTermEqualSelector(metav1.ObjectNameField, g.name)
}

// namedWait is one way to wait for a goal. It returns the version that ended the wait.
type namedWait func(context.Context, *clients, goal) (runtime.Object, error)

// verified waits, and fails unless the result meets the goal.
func (w namedWait) verified(ctx context.Context, c *clients, g goal) error {
	obj, err := w(ctx, c, g)
	if err != nil {
		return err
	}
	var name, stamp string
	switch obj := obj.(type) {
	case *corev1.ConfigMap:
		name, stamp = obj.Name, obj.Data[stampKey]
	case *unstructured.Unstructured:
		name = obj.GetName()
		stamp, _, err = unstructured.NestedString(obj.Object, "data", stampKey)
	}
	if err == nil && (name != g.name || stamp != g.stamp) {
		return fmt.Errorf("the wait ended on %q with stamp %q, want %q with %q", name, stamp, g.name, g.stamp)
	}
	return err
}

// ending is when and how a wait returned.
type ending struct {
	at  time.Time
	err error
}

func (e ending) after(start time.Time) (sample, error) {
	return sample{Time: seconds(e.at.Sub(start).Seconds())}, e.err
}

// arm starts a wait, and returns once it has found the goal unmet and has opened that many watches.
func (w namedWait) arm(ctx context.Context, c *clients, g goal, watches int) (<-chan ending, error) {
	judged, ended := make(chan struct{}), make(chan ending, 1)
	g.judged = sync.OnceFunc(func() { close(judged) })
	go func() {
		err := w.verified(ctx, c, g)
		ended <- ending{time.Now(), err}
	}()
	select {
	case <-judged:
		return ended, c.awaitWatches(ctx, watches)
	case end := <-ended:
		return nil, errors.Join(errors.New("the wait ended before the write"), end.err)
	}
}

func ourWait(ctx context.Context, c *clients, g goal) (runtime.Object, error) {
	return waiters.WaitForConfigMapState(ctx, c.core.ConfigMaps(g.namespace), g.name, waiter.Options{}, g.holds)
}

func ourDynamicWait(ctx context.Context, c *clients, g goal) (runtime.Object, error) {
	client := c.dynamic.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(g.namespace)
	return waiter.WaitForObjectReady[*unstructured.Unstructured](ctx, client, g.name, waiter.Options{})
}

// untilWithSync has no precondition, which would add a poll of 100 ms.
func untilWithSync(ctx context.Context, c *clients, g goal) (runtime.Object, error) {
	client := c.core.ConfigMaps(g.namespace)
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = g.selector().String()
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = g.selector().String()
			return client.Watch(ctx, options)
		},
	}
	last, err := watchtools.UntilWithSync(ctx, source, &corev1.ConfigMap{}, nil, g.holdsAfter)
	if err != nil {
		return nil, err
	}
	return last.Object, nil
}

// kstatusWait does not wait for its watcher to shut down.
func kstatusWait(ctx context.Context, c *clients, g goal) (runtime.Object, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	statuses := watcher.NewDefaultStatusWatcher(c.dynamic, coreMapper)
	statuses.Filters = &watcher.Filters{Fields: g.selector()}
	events := statuses.Watch(ctx, identifiers("ConfigMap", g.namespace, g.name), watcher.Options{})
	defer func() { go drain(events) }()
	for e := range events {
		if e.Type == event.ErrorEvent {
			return nil, e.Error
		}
		if e.Type == event.ResourceUpdateEvent && e.Resource.Status == status.CurrentStatus {
			return e.Resource.Resource, nil
		}
	}
	return nil, errWatchClosed
}

func drain[E any](values <-chan E) {
	for range values {
		continue
	}
}

func polling(ctx context.Context, c *clients, g goal) (runtime.Object, error) {
	var configMap *corev1.ConfigMap
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (_ bool, err error) {
		if configMap, err = c.core.ConfigMaps(g.namespace).Get(ctx, g.name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		return g.holds(configMap)
	})
	return configMap, err
}

func bareGet(ctx context.Context, c *clients, g goal) (runtime.Object, error) {
	return c.core.ConfigMaps(g.namespace).Get(ctx, g.name, metav1.GetOptions{})
}

func bareWatch(ctx context.Context, c *clients, g goal) (runtime.Object, error) {
	w, err := c.core.ConfigMaps(g.namespace).Watch(ctx, metav1.ListOptions{FieldSelector: g.selector().String()})
	if err != nil {
		return nil, err
	}
	defer w.Stop()
	for e := range w.ResultChan() {
		if done, err := g.holdsAfter(e); done || err != nil {
			return e.Object, err
		}
	}
	return nil, errWatchClosed
}
