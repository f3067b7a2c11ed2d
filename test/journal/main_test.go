// Package journal tests the journal on a real API server, beside a controller with planted faults.
package journal

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"go.uber.org/goleak"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
)

var plane *controlplane.ControlPlane

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if isChild() {
		os.Exit(m.Run())
	}
	// The tests mostly wait, so the default of one for each core is too few.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return err
	}
	flag.Parse()
	plane, err = controlplane.Start(controlplane.Options{
		CRDPaths: []string{"testdata"}, APIServerFlags: map[string]string{"feature-gates": "CBORServingAndStorage=true"},
	})
	if err != nil {
		return err
	}
	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if err := errors.Join(err, plane.Stop()); err != nil {
		return err
	}
	return goleak.Find()
}
