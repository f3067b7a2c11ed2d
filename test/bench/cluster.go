package main

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
)

// cluster is the control plane, with the client that prepares and makes writes.
type cluster struct {
	plane  *controlplane.ControlPlane
	admin  *corev1client.CoreV1Client
	stamps atomic.Int64
}

func startCluster() (*cluster, error) {
	plane, err := controlplane.Start(controlplane.Options{Etcd: controlplane.NewEtcd})
	if err != nil {
		return nil, err
	}
	return &cluster{plane: plane, admin: corev1client.NewForConfigOrDie(plane.Config())}, nil
}

func (c *cluster) newNamespace(ctx context.Context) (string, error) {
	namespace, err := c.admin.Namespaces().Create(ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return namespace.Name, nil
}

// newStamp returns a value that no ConfigMap has held.
func (c *cluster) newStamp() string { return strconv.FormatInt(c.stamps.Add(1), 10) }

// newConfigMaps fills a new namespace, and returns the goal that its first ConfigMap already meets.
func (c *cluster) newConfigMaps(ctx context.Context, n int) (goal, error) {
	namespace, err := c.newNamespace(ctx)
	if err != nil {
		return goal{}, err
	}
	g := goal{namespace: namespace, stamp: c.newStamp(), judged: func() {}}
	return g.of(0), inParallel(n, func(i int) error {
		_, err := c.admin.ConfigMaps(namespace).Create(ctx, g.of(i).configMap(), metav1.CreateOptions{})
		return err
	})
}

// meet makes the write that a wait for the goal is waiting for.
func (c *cluster) meet(ctx context.Context, g goal) error {
	_, err := c.admin.ConfigMaps(g.namespace).Update(ctx, g.configMap(), metav1.UpdateOptions{})
	return err
}

func objectName(i int) string { return "object-" + strconv.Itoa(i) }

func inParallel(n int, write func(i int) error) error {
	const writers = 16
	var group errgroup.Group
	group.SetLimit(writers)
	for i := range n {
		group.Go(func() error { return write(i) })
	}
	return group.Wait()
}

// clients are what a contender is given. They count their own traffic.
type clients struct {
	core    *corev1client.CoreV1Client
	dynamic *dynamic.DynamicClient
	config  *rest.Config

	requests, watches, openWatches atomic.Int64
}

func newClients(config *rest.Config) *clients {
	c := &clients{}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return countingTransport{c, next} })
	c.config = config
	c.core, c.dynamic = corev1client.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config)
	return c
}

func (c *clients) awaitWatches(ctx context.Context, n int) error {
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return c.openWatches.Load() >= int64(n), nil
	})
}

type countingTransport struct {
	clients *clients
	next    http.RoundTripper
}

func (t countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.clients.requests.Add(1)
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK && request.URL.Query().Get("watch") == "true" {
		t.clients.watches.Add(1)
		t.clients.openWatches.Add(1)
		response.Body = watchBody{response.Body, sync.OnceFunc(func() { t.clients.openWatches.Add(-1) })}
	}
	return response, err
}

type watchBody struct {
	io.ReadCloser
	closed func()
}

func (b watchBody) Close() error {
	b.closed()
	return b.ReadCloser.Close()
}
