// Package e2e tests the helpers against real API servers, one on each etcd, and
// against the fakes that stand in for them.
//
// Tests run in parallel, each in a namespace of its own. Those that restart a
// server or count goroutines do not call t.Parallel, and so run alone.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"go.uber.org/goleak"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
)

// plane is a running control plane.
type plane struct {
	*controlplane.ControlPlane
	options controlplane.Options
	admin   kubernetes.Interface
}

// Only the old one runs controllers, and none of them touches a StatefulSet, or a Job without a TTL.
var (
	oldPlane = &plane{options: controlplane.Options{Etcd: controlplane.OldEtcd, ControllerManager: true, MoreControllers: []string{"ttl-after-finished"}}}
	newPlane = &plane{options: controlplane.Options{Etcd: controlplane.NewEtcd}}
	planes   = []*plane{oldPlane, newPlane}
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	// The tests mostly wait, so the default of one for each core is too few.
	if err := flag.Set("test.parallel", "16"); err != nil {
		return err
	}
	flag.Parse()
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())

	err := onAllPlanes((*plane).start)
	if err == nil && m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if err := errors.Join(err, onAllPlanes((*plane).stop)); err != nil {
		return err
	}
	// controller-runtime's informer for metadata can leave this behind when its cache stops.
	return goleak.Find(goleak.IgnoreTopFunction("k8s.io/apimachinery/pkg/watch.(*filteredWatch).loop"))
}

func onAllPlanes(do func(*plane) error) error {
	errs := make([]error, len(planes))
	var running sync.WaitGroup
	for i, p := range planes {
		running.Go(func() { errs[i] = do(p) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func (p *plane) start() (err error) {
	if p.ControlPlane, err = controlplane.Start(p.options); err != nil {
		return err
	}
	p.admin, err = kubernetes.NewForConfig(p.Config())
	return err
}

func (p *plane) stop() error {
	if p.ControlPlane == nil {
		return nil
	}
	return p.Stop()
}

func (p *plane) String() string { return p.options.Etcd.String() }

// onBothEtcds runs a test in parallel on each plane.
func onBothEtcds(t *testing.T, test func(*testing.T, *plane)) {
	t.Parallel()
	aloneOnBothEtcds(t, test)
}

// aloneOnBothEtcds is for a test that would starve the parallel ones of CPU, or that their load would upset.
func aloneOnBothEtcds(t *testing.T, test func(*testing.T, *plane)) {
	for _, p := range planes {
		parallel(t, p.String(), func(t *testing.T) { test(t, p) })
	}
}

func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}
