package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

const (
	us       = "waiter-gen"
	syncPeer = "UntilWithSync"
)

var pollingPeer = fmt.Sprintf("polling every %d ms", pollInterval.Milliseconds())

// alreadyHolds writes to another kind before each wait. That leaves the server's cache of
// ConfigMaps behind etcd, and a consistent list or watch then has to wait for it.
func (b *bench) alreadyHolds(ctx context.Context) ([]line, error) {
	g, err := b.cluster.newConfigMaps(ctx, 1)
	if err != nil {
		return nil, err
	}
	trial := func(w namedWait) func() (sample, error) {
		c := newClients(b.cluster.plane.Config())
		return func() (sample, error) {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "other-" + b.cluster.newStamp()}}
			if _, err := b.cluster.admin.Secrets(g.namespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
				return sample{}, err
			}
			c.requests.Store(0)
			start := time.Now()
			err := w.verified(ctx, c, g)
			return sample{Time: since(start), Requests: count(c.requests.Load())}, err
		}
	}
	var ours, oursDynamic, get, until, kstatus sample
	// A Get is so quick that fewer rounds cannot tell a fifth of it from noise.
	err = race(4*b.manyRounds,
		contender{us, &ours, trial(ourWait)},
		contender{us + ", dynamic", &oursDynamic, trial(ourDynamicWait)},
		contender{"Get", &get, trial(bareGet)},
		contender{syncPeer, &until, trial(untilWithSync)},
		contender{"kstatus", &kstatus, trial(kstatusWait)})
	return []line{
		figure("Requests of a wait that already holds", ours.Requests).exactly(1),
		compare("Time", ours.Time, "a bare Get", get.Time).within(1.2),
		compare("Time", ours.Time, syncPeer, until.Time).fasterBy(10),
		compare("Time, dynamic client", oursDynamic.Time, "kstatus watcher", kstatus.Time).fasterBy(10),
	}, err
}

func (b *bench) wakeUp(ctx context.Context) ([]line, error) {
	g, err := b.cluster.newConfigMaps(ctx, 1)
	if err != nil {
		return nil, err
	}
	trial := func(w namedWait, watches int, pause func() time.Duration) func() (sample, error) {
		return func() (sample, error) {
			g.stamp = b.cluster.newStamp()
			ended, err := w.arm(ctx, newClients(b.cluster.plane.Config()), g, watches)
			if err != nil {
				return sample{}, err
			}
			time.Sleep(pause())
			start := time.Now()
			if err := b.cluster.meet(ctx, g); err != nil {
				return sample{}, err
			}
			return (<-ended).after(start)
		}
	}
	var ours, bare, until, polled sample
	settle := func() time.Duration { return 5 * time.Millisecond }
	// It takes this many rounds to tell a tenth of a write's time from noise.
	if err := race(4*b.manyRounds,
		contender{us, &ours, trial(ourWait, 1, settle)},
		contender{"watch", &bare, trial(bareWatch, 1, settle)},
		contender{syncPeer, &until, trial(untilWithSync, 1, settle)}); err != nil {
		return nil, err
	}
	betweenPolls := func() time.Duration { return rand.N(pollInterval) }
	err = race(b.manyRounds, contender{pollingPeer, &polled, trial(polling, 0, betweenPolls)})
	return []line{
		compare("From a write to the wait's return", ours.Time, "a bare watch", bare.Time).within(1.1),
		compare("The same", ours.Time, syncPeer, until.Time),
		compare("The same", ours.Time, pollingPeer, polled.Time),
	}, err
}

// throttled starts a crowd of waits that already hold, on one client with client-go's default limit.
func (b *bench) throttled(ctx context.Context) ([]line, error) {
	g, err := b.cluster.newConfigMaps(ctx, b.waits)
	if err != nil {
		return nil, err
	}
	config := b.cluster.plane.Config()
	config.QPS, config.Burst = rest.DefaultQPS, rest.DefaultBurst
	// Waits may run out of time, and are then not counted. If none finishes, something else is wrong.
	trial := func(w namedWait, limit time.Duration) func() (sample, error) {
		return func() (sample, error) {
			time.Sleep(b.pollLimit / 4) // For the server to clear away the last crowd's watches.
			ctx, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			c, errs := newClients(config), make([]error, b.waits)
			var finished atomic.Int64
			var crowd sync.WaitGroup
			start := time.Now()
			for i := range b.waits {
				crowd.Go(func() {
					if errs[i] = w.verified(ctx, c, g.of(i)); errs[i] == nil {
						finished.Add(1)
					}
				})
			}
			crowd.Wait()
			if finished.Load() == 0 {
				return sample{}, errs[0]
			}
			return sample{Time: since(start), Finished: count(finished.Load())}, nil
		}
	}
	var ours, bare, until, polled sample
	if err := race(b.someRounds,
		contender{us, &ours, trial(ourWait, time.Minute)},
		contender{"watch", &bare, trial(bareWatch, time.Minute)},
		contender{syncPeer, &until, trial(untilWithSync, time.Minute)}); err != nil {
		return nil, err
	}
	if min(bare.Finished, until.Finished) < count(b.waits) {
		return nil, fmt.Errorf("only %v bare watches and %v calls of %s finished", bare.Finished, until.Finished, syncPeer)
	}
	// The limiter alone decides how far polling gets, so once is enough.
	err = race(1, contender{pollingPeer, &polled, trial(polling, b.pollLimit)})
	finished := compare(fmt.Sprintf("Waits that finish, of %v at 5 QPS", count(b.waits)),
		ours.Finished, fmt.Sprintf("polling, given %v", seconds(b.pollLimit.Seconds())), polled.Finished)
	finished.ratio = ""
	return []line{
		finished.exactly(count(b.waits)),
		compare("Time for all", ours.Time, syncPeer, until.Time).within(1),
		compare("Time for all", ours.Time, "bare watches", bare.Time),
	}, err
}
