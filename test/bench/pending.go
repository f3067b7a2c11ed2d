package main

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
)

func (b *bench) pending(ctx context.Context) ([]line, error) {
	g, err := b.cluster.newConfigMaps(ctx, b.waits)
	if err != nil {
		return nil, err
	}
	samples := map[string][]sample{}
	for range b.fewRounds {
		g.stamp = b.cluster.newStamp()
		j := job{Namespace: g.namespace, Objects: b.waits, Watches: b.waits, Stamp: g.stamp}
		meetAll := func() error {
			return inParallel(b.waits, func(i int) error { return b.cluster.meet(ctx, g.of(i)) })
		}
		if err := b.heat(ctx, j, []string{"pending-ours", "pending-until", "pending-bare"}, meetAll, samples); err != nil {
			return nil, err
		}
	}
	ours, until, bare := summarize(samples["pending-ours"]), summarize(samples["pending-until"]), summarize(samples["pending-bare"])
	return []line{
		compare(fmt.Sprintf("Goroutines of %v pending waits", count(b.waits)), ours.Goroutines, syncPeer, until.Goroutines).within(0.5),
		compare("Memory", ours.Memory, syncPeer, until.Memory),
		compare("Memory", ours.Memory, "bare watches", bare.Memory),
	}, nil
}

// crowdOf waits for every object at once, each by its name.
func crowdOf(w namedWait) task {
	return func(ctx context.Context, c *clients, j job, judged func()) error {
		crowd, ctx := errgroup.WithContext(ctx)
		for i := range j.Objects {
			g := goal{namespace: j.Namespace, name: objectName(i), stamp: j.Stamp, judged: sync.OnceFunc(judged)}
			crowd.Go(func() error { return w.verified(ctx, c, g) })
		}
		return crowd.Wait()
	}
}
