// Package testenv runs the operator on a control plane of its own, on loopback.
package testenv

import (
	"context"
	"errors"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/waiter-gen/waiter-gen/runtime/journal"

	dbv1 "example.com/operator/api/v1"
	"example.com/operator/internal/controller"
)

// Environment is a running control plane and operator.
type Environment struct {
	// Client can watch, so waits wake on events and observers work.
	Client  client.WithWatch
	Manager ctrl.Manager
	// Journal has the requests of both, and tells them when a test fails.
	Journal *journal.Journal

	plane       *envtest.Environment
	stopManager func() error
}

// Start installs the CRDs in crdDir and runs the controller with the given JoinTime.
func Start(crdDir string, joinTime time.Duration) (*Environment, error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return nil, errors.New("no control plane: set KUBEBUILDER_ASSETS to the output of waiter-gen's `hack/control-plane.sh assets`")
	}
	env := &Environment{
		Journal: journal.New(journal.Options{Dir: os.Getenv("ARTIFACTS")}),
		plane: &envtest.Environment{
			UseExistingCluster:       new(false),
			CRDDirectoryPaths:        []string{crdDir},
			ErrorIfCRDPathMissing:    true,
			ControlPlaneStartTimeout: 2 * time.Minute,
		},
		stopManager: func() error { return nil },
	}
	env.plane.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("shutdown-watch-termination-grace-period", "2s")
	if err := env.start(joinTime); err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	return env, nil
}

func (e *Environment) start(joinTime time.Duration) error {
	config, err := e.plane.Start()
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), dbv1.AddToScheme(scheme)); err != nil {
		return err
	}
	if e.Client, err = client.NewWithWatch(e.Journal.ForTest(config), client.Options{Scheme: scheme}); err != nil {
		return err
	}
	options := ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}}
	if e.Manager, err = ctrl.NewManager(e.Journal.For("operator", config), options); err != nil {
		return err
	}
	reconciler := &controller.DatabaseReconciler{Client: e.Manager.GetClient(), JoinTime: joinTime}
	if err := reconciler.SetupWithManager(e.Manager); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- e.Manager.Start(ctx) }()
	e.stopManager = func() error {
		cancel()
		return <-stopped
	}
	return nil
}

// Stop ends the operator, then the control plane, and removes their files.
func (e *Environment) Stop() error {
	return errors.Join(e.stopManager(), e.plane.Stop())
}
