package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

const (
	// An object dips for dipLength in every dipInterval.
	dipLength   = 50 * time.Millisecond
	dipInterval = time.Second
	// getInterval is the pause between the caller's own Gets.
	getInterval = 20 * time.Millisecond
)

// installer waits for ready Pods, each by its name, on a client with client-go's default rate limiter.
func (b *bench) installer(ctx context.Context) ([]line, error) {
	// kstatus reads the whole namespace, so each holds only the Pods that are waited for.
	namespaces := map[int]string{}
	for _, calls := range []int{b.manyCalls, b.dippingCalls} {
		var err error
		if namespaces[calls], err = b.cluster.newPods(ctx, calls); err != nil {
			return nil, err
		}
	}
	config := b.cluster.plane.Config()
	config.QPS, config.Burst = rest.DefaultQPS, rest.DefaultBurst

	// beside runs during the wait, and is told when that is over. If it gives a time, that is the trial's.
	type beside func(c *clients, j job, over <-chan struct{}) (seconds, error)
	trial := func(wait task, calls int, meanwhile beside) func() (sample, error) {
		return func() (sample, error) {
			time.Sleep(b.pollLimit / 4) // For the server to clear away the last trial's watches.
			ctx, cancel := context.WithTimeout(ctx, 90*time.Second)
			defer cancel()
			c, j, over := newClients(config), job{Namespace: namespaces[calls], Objects: calls}, make(chan struct{})
			var s sample
			var other errgroup.Group
			if meanwhile != nil {
				other.Go(func() (err error) {
					s.Time, err = meanwhile(c, j, over)
					return err
				})
			}
			start := time.Now()
			err := wait(ctx, c, j, func() {})
			took := since(start)
			close(over)
			requests := count(c.requests.Load())
			if err = errors.Join(err, other.Wait()); s.Time == 0 {
				s.Time = took
			}
			s.Requests = requests
			return s, err
		}
	}
	ownGets := func(c *clients, j job, over <-chan struct{}) (slowest seconds, err error) {
		for again := true; again && err == nil; {
			again = pause(getInterval, over)
			start := time.Now()
			_, err = dynamicPods(c, j).Get(ctx, objectName(0), metav1.GetOptions{})
			slowest = max(slowest, since(start))
		}
		return slowest, err
	}
	phases := rand.New(rand.NewPCG(1, 1))
	dips := func(_ *clients, j job, over <-chan struct{}) (_ seconds, err error) {
		// The first dip falls early, or a quick wait would meet none.
		for next := time.Duration(phases.Int64N(int64(dipLength))); err == nil && pause(next, over); next = dipInterval - dipLength {
			err = b.cluster.setPods(ctx, j.Namespace, 1, false)
			time.Sleep(dipLength)
			err = errors.Join(err, b.cluster.setPods(ctx, j.Namespace, 1, true))
		}
		return 0, err
	}

	var ready, peer sample
	if err := race(b.manyRounds/3+1,
		contender{us, &ready, trial(awaitReady, b.manyCalls, nil)},
		contender{"kstatus", &peer, trial(kstatusCollector, b.manyCalls, nil)}); err != nil {
		return nil, err
	}
	lines := []line{
		compare(fmt.Sprintf("await.Ready on %d Pods, at 5 QPS", b.manyCalls), ready.Time, "kstatus", peer.Time).within(1.5),
		figure("Its requests", ready.Requests).atMost(10),
	}
	for _, work := range []struct {
		title     string
		calls     int
		meanwhile beside
		target    seconds
	}{
		{"%d Collect calls of one name each", b.manyCalls, nil, 4},
		{"The caller's slowest Get, beside %d", b.manyCalls, ownGets, 1},
		{"%d such calls, one object dipping", b.dippingCalls, dips, 5},
	} {
		var ours, kstatus sample
		if err := race(b.someRounds,
			contender{us, &ours, trial(collectEachName, work.calls, work.meanwhile)},
			contender{"kstatus", &kstatus, trial(kstatusCollector, work.calls, work.meanwhile)}); err != nil {
			return nil, err
		}
		title := fmt.Sprintf(work.title, work.calls)
		if work.meanwhile != nil {
			lines = append(lines, compare(title+", worst round", ours.Slowest, "kstatus", kstatus.Slowest).inAtMost(work.target))
			continue
		}
		lines = append(lines, compare(title, ours.Time, "kstatus", kstatus.Time).inAtMost(work.target))
	}
	return lines, nil
}

// pause reports whether d passed before over was closed.
func pause(d time.Duration, over <-chan struct{}) bool {
	select {
	case <-over:
		return false
	case <-time.After(d):
		return true
	}
}

// awaitReady has unstructured objects, so that it decodes JSON as kstatus does.
func awaitReady(ctx context.Context, c *clients, j job, _ func()) error {
	client, err := ctrlclient.NewWithWatch(c.config, ctrlclient.Options{Mapper: coreMapper})
	if err != nil {
		return err
	}
	pods := make([]ctrlclient.Object, j.Objects)
	for i := range pods {
		pods[i] = &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod"}}
		pods[i].SetNamespace(j.Namespace)
		pods[i].SetName(objectName(i))
	}
	return waiters.NewAwait(client, waiter.Options{}).Ready(ctx, pods...)
}

func collectEachName(ctx context.Context, c *clients, j job, _ func()) error {
	statuses := waiter.NewCollector(ctx, waiter.CollectorOptions{})
	defer statuses.Stop()
	for i := range j.Objects {
		if err := waiter.CollectObject(statuses, dynamicPods(c, j), waiter.Selector{Names: []string{objectName(i)}}, waiter.Options{},
			waiter.ObjectIsReady[*unstructured.Unstructured]); err != nil {
			return err
		}
	}
	return statuses.Wait(ctx)
}
