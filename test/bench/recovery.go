package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
)

// fault breaks a wait's watch, and has meet called where the watch cannot see it. It returns once
// the server can be used again.
type fault func(proxy *faultproxy.Proxy, meet func() error) error

// recovery measures the time from the end of a fault to the return of a wait, and counts the
// requests during the fault. A nil wait stands for the floor: a Get at just the right moment.
func (b *bench) recovery(ctx context.Context, w namedWait, g goal, inject fault) (sample, error) {
	proxy, err := faultproxy.Start(b.cluster.plane.Config())
	if err != nil {
		return sample{}, err
	}
	defer proxy.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	c := newClients(proxy.Config())
	g.stamp = b.cluster.newStamp()
	var ended <-chan ending
	if w != nil {
		ended, err = w.arm(ctx, c, g, 1)
	} else {
		_, err = bareGet(ctx, c, g) // Opens the connections.
	}
	if err != nil {
		return sample{}, err
	}
	before := c.requests.Load()
	if err := inject(proxy, func() error { return b.cluster.meet(ctx, g) }); err != nil {
		return sample{}, err
	}
	start, during := time.Now(), c.requests.Load()-before
	if w == nil {
		err := namedWait(bareGet).verified(ctx, c, g)
		return sample{Time: since(start)}, err
	}
	s, err := (<-ended).after(start)
	if err == nil && c.requests.Load() == before {
		err = errors.New("the wait ended without a new request, so the fault missed it")
	}
	s.Requests = count(during)
	return s, err
}

func (b *bench) expiry(ctx context.Context) ([]line, error) {
	g, err := b.cluster.newConfigMaps(ctx, 1)
	if err != nil {
		return nil, err
	}
	expire := func(proxy *faultproxy.Proxy, meet func() error) error {
		defer proxy.HoldEvents()()
		defer proxy.ExpireWatches()
		return meet()
	}
	trial := func(w namedWait) func() (sample, error) {
		return func() (sample, error) { return b.recovery(ctx, w, g, expire) }
	}
	var ours, until, get sample
	err = race(b.someRounds,
		contender{us, &ours, trial(ourWait)},
		contender{syncPeer, &until, trial(untilWithSync)},
		contender{"Get", &get, trial(nil)})
	return []line{
		compare("From a 410 to the wait's return", ours.Time, syncPeer, until.Time).fasterBy(5),
		compare("The same", ours.Time, "a bare Get", get.Time),
	}, err
}

// outage lets its trials overlap, each with its own proxy and object, since they mostly sleep.
func (b *bench) outage(ctx context.Context) ([]line, error) {
	waits := []namedWait{ourWait, untilWithSync, nil}
	g, err := b.cluster.newConfigMaps(ctx, b.manyRounds*len(waits))
	if err != nil {
		return nil, err
	}
	refuse := func(proxy *faultproxy.Proxy, meet func() error) error {
		// The Reflector treats a watch that ends within a second as a different fault.
		time.Sleep(b.outageTime * 6 / 10)
		proxy.Refuse()
		over := time.After(b.outageTime)
		if err := meet(); err != nil {
			return err
		}
		<-over
		return proxy.Accept()
	}
	samples := make([][]sample, len(waits))
	for i := range samples {
		samples[i] = make([]sample, b.manyRounds)
	}
	trials, ctx := errgroup.WithContext(ctx)
	for round := range b.manyRounds {
		for i, w := range waits {
			trials.Go(func() (err error) {
				samples[i][round], err = b.recovery(ctx, w, g.of(round*len(waits)+i), refuse)
				return err
			})
			time.Sleep(b.outageTime / 50)
		}
	}
	err = trials.Wait()
	ours, until, get := summarize(samples[0]), summarize(samples[1]), summarize(samples[2])
	// Hammering is asking more often than client-go's default rate limit would let a List.
	allowed := count(float64(rest.DefaultQPS) * b.outageTime.Seconds())
	measure := fmt.Sprintf("From the end of a %g s outage to the wait's return", b.outageTime.Seconds())
	return []line{
		compare(measure, ours.Time, syncPeer, until.Time).fasterBy(2),
		compare("The same", ours.Time, "a bare Get", get.Time),
		compare("Attempts during the outage", ours.Requests, syncPeer, until.Requests).atMost(allowed),
	}, err
}
