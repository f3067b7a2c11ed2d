package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/collector"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/event"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/cli-utils/pkg/kstatus/watcher"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// sets waits for all Pods of a namespace to be ready. A tenth of them turn so during the wait.
func (b *bench) sets(ctx context.Context) ([]line, error) {
	few, many := b.pods, b.pods*growth
	jobs, samples := map[int]job{}, map[int]map[string][]sample{few: {}, many: {}}
	for _, n := range []int{few, many} {
		namespace, err := b.cluster.newPods(ctx, n)
		if err != nil {
			return nil, err
		}
		jobs[n] = job{Namespace: namespace, Objects: n, Watches: 1, Changes: max(n/10, 1)}
	}
	names := []string{"list", "collector", "kstatus", "list-bare", "collector-typed", "collector-later"}
	busy := map[string][]sample{}
	for _, series := range []struct {
		job     job
		rounds  int
		names   []string
		samples map[string][]sample
	}{
		{jobs[few], b.someRounds * 4, names, samples[few]},
		{jobs[many], b.someRounds, names, samples[many]},
		{jobs[few], b.someRounds, []string{"collector-busy", "kstatus"}, busy}, // Apart, or its write would reach the others.
	} {
		for range series.rounds {
			j := series.job
			if err := b.cluster.setPods(ctx, j.Namespace, j.Changes, false); err != nil {
				return nil, err
			}
			turnReady := func() error { return b.cluster.setPods(ctx, j.Namespace, j.Changes, true) }
			if err := b.heat(ctx, j, series.names, turnReady, series.samples); err != nil {
				return nil, err
			}
		}
	}

	of := func(name string, n int) sample { return summarize(samples[n][name]) }
	var lines []line
	for _, helper := range []struct{ task, title string }{{"list", "List wait"}, {"collector", "Collector"}} {
		measure := func(what string, n int) string { return fmt.Sprintf("%s, %v Pods: %s", helper.title, count(n), what) }
		for _, n := range []int{few, many} {
			lines = append(lines, compare(measure("CPU", n), of(helper.task, n).CPU, "a bare list and watch", of("list-bare", n).CPU).within(1.15))
		}
	}
	for _, n := range []int{few, many} {
		measure := fmt.Sprintf("Collector, %v Pods: CPU, with Wait after the writes", count(n))
		lines = append(lines, compare(measure, of("collector-later", n).CPU, "kstatus", of("kstatus", n).CPU).within(0.8))
	}
	large := fmt.Sprintf("Collector, %v Pods: ", count(many))
	return append(lines,
		compare(fmt.Sprintf("Collector, %v Pods: CPU, with Wait after other writes too", count(few)),
			summarize(busy["collector-busy"]).CPU, "kstatus", summarize(busy["kstatus"]).CPU).within(0.8),
		compare(large+"CPU, typed client", of("collector-typed", many).CPU, "kstatus", of("kstatus", many).CPU),
		compare(large+"memory", of("collector", many).Memory, "kstatus", of("kstatus", many).Memory),
	), nil
}

// newPods fills a new namespace with ready Pods.
func (c *cluster) newPods(ctx context.Context, n int) (namespace string, err error) {
	if namespace, err = c.newNamespace(ctx); err != nil {
		return "", err
	}
	if err := inParallel(n, func(i int) error {
		_, err := c.admin.Pods(namespace).Create(ctx, newPod(i, false), metav1.CreateOptions{})
		return err
	}); err != nil {
		return "", err
	}
	return namespace, c.setPods(ctx, namespace, n, true)
}

// setPods writes the status of the first n Pods.
func (c *cluster) setPods(ctx context.Context, namespace string, n int, ready bool) error {
	return inParallel(n, func(i int) error {
		_, err := c.admin.Pods(namespace).UpdateStatus(ctx, newPod(i, ready), metav1.UpdateOptions{})
		return err
	})
}

func newPod(i int, ready bool) *corev1.Pod {
	phase, isReady := corev1.PodPending, corev1.ConditionFalse
	if ready {
		phase, isReady = corev1.PodRunning, corev1.ConditionTrue
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: objectName(i)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/main"}}},
		Status:     corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: isReady}}},
	}
}

func dynamicPods(c *clients, j job) dynamic.ResourceInterface {
	return c.dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(j.Namespace)
}

// counting is a condition that always holds.
func counting[T waiter.Object](judged func()) waiter.Condition[T] {
	return func(T) (bool, error) {
		judged()
		return true, nil
	}
}

func ourList(ctx context.Context, c *clients, j job, judged func()) error {
	_, err := waiter.WaitForObjectList(ctx, dynamicPods(c, j), waiter.Selector{}, waiter.Options{}, waiter.Exactly(j.Objects),
		counting[*unstructured.Unstructured](judged), waiter.ObjectIsReady[*unstructured.Unstructured])
	return err
}

func ourCollector(ctx context.Context, c *clients, j job, judged func()) error {
	statuses := waiter.NewCollector(ctx, waiter.CollectorOptions{})
	defer statuses.Stop()
	if err := waiter.CollectObject(statuses, dynamicPods(c, j), waiter.Selector{}, waiter.Options{},
		counting[*unstructured.Unstructured](judged), waiter.ObjectIsReady[*unstructured.Unstructured]); err != nil {
		return err
	}
	return statuses.Wait(ctx)
}

// ourLaterCollector calls Wait once the writes are done, and so has to catch up.
func ourLaterCollector(ctx context.Context, c *clients, j job, judged func()) error {
	return waitAfterWrites(ctx, c, j, judged, func() error { return nil })
}

// ourCollectorOnABusyServer first writes to another kind, which takes the server's version out of the watch's reach.
func ourCollectorOnABusyServer(ctx context.Context, c *clients, j job, judged func()) error {
	return waitAfterWrites(ctx, c, j, judged, func() error {
		_, err := c.core.ConfigMaps(j.Namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "other-"}}, metav1.CreateOptions{})
		return err
	})
}

func waitAfterWrites(ctx context.Context, c *clients, j job, judged func(), beforeWait func() error) error {
	statuses := waiter.NewCollector(ctx, waiter.CollectorOptions{})
	defer statuses.Stop()
	versions, written := 0, make(chan struct{})
	if err := waiter.CollectObject(statuses, dynamicPods(c, j), waiter.Selector{}, waiter.Options{},
		counting[*unstructured.Unstructured](func() {
			judged()
			if versions++; versions == j.Objects+j.Changes {
				close(written)
			}
		}), waiter.ObjectIsReady[*unstructured.Unstructured]); err != nil {
		return err
	}
	select {
	case <-written:
	case <-ctx.Done():
	}
	if err := beforeWait(); err != nil {
		return err
	}
	return statuses.Wait(ctx)
}

func ourTypedCollector(ctx context.Context, c *clients, j job, judged func()) error {
	statuses := waiter.NewCollector(ctx, waiter.CollectorOptions{})
	defer statuses.Stop()
	if err := waiters.CollectPod(statuses, c.core.Pods(j.Namespace), waiter.Selector{}, waiter.Options{},
		counting[*corev1.Pod](judged), waiters.PodIsReady); err != nil {
		return err
	}
	return statuses.Wait(ctx)
}

// coreMapper spares kstatus the cost of discovery.
var coreMapper = func() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion})
	for _, kind := range []string{"ConfigMap", "Pod"} {
		mapper.Add(corev1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	return mapper
}()

func identifiers(kind, namespace string, names ...string) object.ObjMetadataSet {
	var ids object.ObjMetadataSet
	for _, name := range names {
		ids = append(ids, object.ObjMetadata{GroupKind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name})
	}
	return ids
}

// kstatusCollector keeps a set of what is Current, where callers of AggregateStatus go through
// every object at every event.
func kstatusCollector(parent context.Context, c *clients, j job, judged func()) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	names := make([]string, j.Objects)
	for i := range names {
		names[i] = objectName(i)
	}
	ids, current := identifiers("Pod", j.Namespace, names...), sets.New[string]()
	observe := func(_ *collector.ResourceStatusCollector, e event.Event) {
		if e.Type != event.ResourceUpdateEvent {
			return
		}
		judged()
		if e.Resource.Status != status.CurrentStatus {
			current.Delete(e.Resource.Identifier.Name)
		} else if current.Insert(e.Resource.Identifier.Name).Len() == j.Objects {
			cancel()
		}
	}
	events := watcher.NewDefaultStatusWatcher(c.dynamic, coreMapper).Watch(ctx, ids, watcher.Options{})
	if result := <-collector.NewResourceStatusCollector(ids).ListenWithObserver(events, collector.ObserverFunc(observe)); result.Err != nil {
		return result.Err
	}
	return parent.Err()
}

// bareListAndWatch decodes every version and keeps none.
func bareListAndWatch(ctx context.Context, c *clients, j job, judged func()) error {
	list, err := dynamicPods(c, j).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	running := 0
	judge := func(pod *unstructured.Unstructured) {
		judged()
		if phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase"); phase == string(corev1.PodRunning) {
			running++
		}
	}
	for i := range list.Items {
		judge(&list.Items[i])
	}
	w, err := dynamicPods(c, j).Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return err
	}
	defer w.Stop()
	for e := range w.ResultChan() {
		pod, ok := e.Object.(*unstructured.Unstructured)
		if !ok {
			return fmt.Errorf("the watch delivered %v", e.Object)
		}
		if judge(pod); running == j.Objects {
			return nil
		}
	}
	return errWatchClosed
}
