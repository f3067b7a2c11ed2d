package main

import (
	"context"
	"fmt"
	goruntime "runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

const (
	observedObjects = 100
	// replayBuffer is that of client-go's fakes.
	replayBuffer = 100
)

// replay is a client that plays prepared events from memory: a server could not keep any of the
// contenders busy. Unlike a fake, it is versioned as a server is.
type replay struct {
	script   []watch.Event
	events   chan watch.Event
	watching chan struct{}
	opened   func()
	played   atomic.Bool
}

func newScript(n int) []watch.Event {
	script := make([]watch.Event, n)
	for i := range script {
		name := objectName(i % observedObjects)
		script[i] = watch.Event{Type: watch.Modified, Object: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceDefault, Name: name, UID: types.UID(name), ResourceVersion: strconv.Itoa(i + 2),
		}}}
		if i < observedObjects {
			script[i].Type = watch.Added
		}
	}
	return script
}

func newReplay(script []watch.Event) *replay {
	r := &replay{script: script, events: make(chan watch.Event, replayBuffer), watching: make(chan struct{})}
	r.opened = sync.OnceFunc(func() { close(r.watching) })
	return r
}

func (r *replay) List(context.Context, metav1.ListOptions) (*corev1.ConfigMapList, error) {
	list := &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
	if r.played.Load() {
		for _, e := range r.script[len(r.script)-observedObjects:] {
			configMap := e.Object.(*corev1.ConfigMap)
			list.Items, list.ResourceVersion = append(list.Items, *configMap), configMap.ResourceVersion
		}
	}
	return list, nil
}

func (r *replay) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	r.opened()
	return watch.NewProxyWatcher(r.events), nil
}

// IsWatchListSemanticsUnSupported tells the informer to list.
func (*replay) IsWatchListSemanticsUnSupported() bool { return true }

// play returns when the last event has been sent, and gives the time of the first.
func (r *replay) play() time.Time {
	<-r.watching
	goruntime.GC()
	start := time.Now()
	for _, e := range r.script {
		r.events <- e
	}
	r.played.Store(true)
	return start
}

// verify checks that n events were recorded, and that the last of them is the script's.
func (r *replay) verify(n int, last func() runtime.Object) error {
	want := r.script[len(r.script)-1].Object.(*corev1.ConfigMap).ResourceVersion
	if n != len(r.script) || last().(*corev1.ConfigMap).ResourceVersion != want {
		return fmt.Errorf("recorded %d events, want %d that end with version %s", n, len(r.script), want)
	}
	return nil
}

func (b *bench) observer(ctx context.Context) ([]line, error) {
	script := newScript(b.events)
	trial := func(record func(context.Context, *replay) (seconds, error)) func() (sample, error) {
		return func() (sample, error) {
			elapsed, err := record(ctx, newReplay(script))
			return sample{Time: elapsed / seconds(len(script))}, err
		}
	}
	var ours, informer, bare sample
	err := race(b.someRounds,
		contender{us, &ours, trial(recordWithObserver)},
		contender{"informer", &informer, trial(recordWithInformer)},
		contender{"slice", &bare, trial(recordBare)})
	return []line{
		compare("Time to record an event", ours.Time, "NewIndexerInformerWatcher", informer.Time).fasterBy(3),
		compare("The same", ours.Time, "channel to slice", bare.Time),
	}, err
}

func recordWithObserver(ctx context.Context, r *replay) (seconds, error) {
	observer, err := waiters.ObserveConfigMap(ctx, r, waiter.Selector{}, waiter.Options{HistoryLimit: len(r.script)})
	if err != nil {
		return 0, err
	}
	start := r.play()
	events, err := observer.Stop(ctx)
	if err != nil {
		return 0, err
	}
	return since(start), r.verify(len(events), func() runtime.Object { return events[len(events)-1].Obj })
}

func recordWithInformer(ctx context.Context, r *replay) (seconds, error) {
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return r.List(ctx, options)
		},
		WatchFuncWithContext: r.Watch,
	}, r)
	_, _, w, done := watchtools.NewIndexerInformerWatcher(source, &corev1.ConfigMap{})
	defer func() {
		w.Stop()
		<-done
	}()
	return recordChannel(ctx, r, w)
}

func recordBare(ctx context.Context, r *replay) (seconds, error) {
	w, err := r.Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, err
	}
	defer w.Stop()
	return recordChannel(ctx, r, w)
}

func recordChannel(ctx context.Context, r *replay, w watch.Interface) (seconds, error) {
	recorded := make(chan []watch.Event, 1)
	go func() {
		var events []watch.Event
		for e := range w.ResultChan() {
			if events = append(events, e); len(events) == len(r.script) {
				break
			}
		}
		recorded <- events
	}()
	start := r.play()
	select {
	case events := <-recorded:
		return since(start), r.verify(len(events), func() runtime.Object { return events[len(events)-1].Object })
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}
