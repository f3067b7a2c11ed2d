package e2e

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
)

func TestASlowBodyStaysInThePresent(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	a := s.create("a", step(1))
	s.create("b", step(0))
	// The body is held in its first run while a goes through many good versions and a bad one, and then b becomes good.
	entered, release := make(chan struct{}), make(chan struct{})
	var runs atomic.Int64
	both := startErr(t, func(ctx context.Context) error {
		return watchingAwait(t, newPlane.Config()).Within(forever).StatefulSet(a).Passes(ctx, func(t waiter.TestingT) {
			if runs.Add(1) == 1 {
				close(entered)
				<-release
			}
			g := gomega.NewWithT(t)
			g.Expect(stepOf(a)).NotTo(gomega.Equal("-1"), "a has gone bad")
			g.Expect(runs.Load() > 1 && stepOf(s.get("b")) == "1").To(gomega.BeTrue())
		})
	})
	receive(t, entered)
	for n := range 20 {
		s.update("a", step(n+2))
	}
	s.update("a", step(-1))
	time.Sleep(time.Second) // The versions must be older than PollInterval.
	s.update("b", step(1))
	close(release)
	_, _ = both.waitsOn("a has gone bad")
}

func TestASlowBodySkipsToTheNewestVersion(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	a, await := s.create("a"), watchingAwait(t, newPlane.Config()).Within(forever)
	const writes = 20
	var runs atomic.Int64
	written := make(chan struct{})
	held := func(obj set) func(waiter.TestingT) {
		return func(t waiter.TestingT) {
			runs.Add(1)
			<-written
			gomega.NewWithT(t).Expect(stepOf(obj)).To(gomega.Equal("0"))
		}
	}
	passes := startErr(t, func(ctx context.Context) error { return await.StatefulSet(a).Passes(ctx, held(a)) })
	stays := startErr(t, func(ctx context.Context) error {
		return await.StatefulSetAt(ctrlclient.ObjectKey{Namespace: s.namespace, Name: "a"}).KeepsPassing(ctx, forever, func(waiter.TestingT) { runs.Add(1); <-written })
	})
	eventually(t, func() error { return wantAtLeast(runs.Load(), 2) })
	for n := range writes {
		s.update("a", step(writes-1-n))
	}
	time.Sleep(time.Second) // The versions must be older than PollInterval.
	close(written)
	passes.succeeds()
	stays.failsWith(waiter.ErrGap, "could not keep up")
	if runs.Load() > writes/2 {
		t.Errorf("the bodies ran %d times", runs.Load())
	}
}

func wantAtLeast(got, want int64) error {
	if got < want {
		return errors.New("too few so far")
	}
	return nil
}

func TestABodyIsSampledWhileWatchesAreRefused(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	a := f.create("a")
	proxy.Inject(faultproxy.Rule{Verbs: watches, Fault: faultproxy.Status(http.StatusTooManyRequests)})
	var isBroken atomic.Bool
	stays := startErr(t, func(ctx context.Context) error {
		return watchingAwait(t, proxy.Config()).StatefulSet(a).KeepsPassing(ctx, forever, func(t waiter.TestingT) {
			gomega.NewWithT(t).Expect(isBroken.Load()).To(gomega.BeFalse())
		})
	})
	must(t, proxy.WaitForRequests(patient(t), 2, faultproxy.Watch))
	isBroken.Store(true)
	stays.failsWith(waiter.ErrFailed)
}

func TestABodyDoesNotTakeAReplayedVersionForThePresent(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, newPlane)
	a := f.create("a")
	serve := proxy.Inject(faultproxy.Rule{Verbs: watches, Fault: faultproxy.Status(http.StatusTooManyRequests)})
	var otherIsReady atomic.Bool
	both := startErr(t, func(ctx context.Context) error {
		return watchingAwait(t, proxy.Config()).Within(forever).StatefulSet(a).Passes(ctx, func(t waiter.TestingT) {
			g := gomega.NewWithT(t)
			g.Expect(stepOf(a)).To(gomega.Equal("2"), "a is at step "+stepOf(a))
			g.Expect(otherIsReady.Load()).To(gomega.BeTrue())
		})
	})
	both.reports("a is at step 1")
	must(t, proxy.WaitForRequests(patient(t), 2, faultproxy.Watch))
	f.update("a", step(2))
	f.update("a", step(3))
	otherIsReady.Store(true)
	serve()
	_, _ = both.waitsOn("a is at step 3")
}
