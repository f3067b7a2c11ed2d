// Package vet tests waiter-vet's checks on code that uses the real libraries, and runs what they report on a real API server.
package vet

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"go.uber.org/goleak"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
)

var plane *controlplane.ControlPlane

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if plane, err = controlplane.Start(controlplane.Options{}); err != nil {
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
