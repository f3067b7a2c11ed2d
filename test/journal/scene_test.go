package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

// doomed is a test that can fail without failing the real one. The tests with real failures are in suites_test.go.
type doomed struct {
	name     string
	failed   atomic.Bool
	cleanups []func()
	log      strings.Builder
}

func (d *doomed) Cleanup(f func())                { d.cleanups = append(d.cleanups, f) }
func (d *doomed) Failed() bool                    { return d.failed.Load() }
func (d *doomed) Helper()                         {}
func (d *doomed) Logf(format string, args ...any) { fmt.Fprintf(&d.log, format, args...) }
func (d *doomed) Name() string                    { return d.name }

// end runs the clean-ups, and returns the log.
func (d *doomed) end() string {
	for _, cleanup := range slices.Backward(d.cleanups) {
		cleanup()
	}
	d.cleanups = nil
	return d.log.String()
}

// scene is a doomed test with a journal and a namespace of its own.
type scene struct {
	*testing.T
	doomed    *doomed
	journal   *journal.Journal
	namespace string
	// client and clientset are the doomed test's. backstage goes past the journal.
	client    client.WithWatch
	clientset kubernetes.Interface
	backstage client.Client
	// operatorsWrites counts those that have been answered, apart from Events.
	operatorsWrites atomic.Int32
	// writing has a reader for each write of the operator whose answer the journal has yet to see.
	writing sync.RWMutex
}

func newScene(t *testing.T, options journal.Options) *scene {
	return newSceneOn(t, plane.Config(), options)
}

func newSceneOn(t *testing.T, cfg *rest.Config, options journal.Options) *scene {
	s := &scene{T: t, doomed: &doomed{name: t.Name()}, journal: journal.New(options)}
	elsewhere := plane.Config()
	elsewhere.UserAgent = "backstage"
	s.backstage = newClient(t, elsewhere)
	s.namespace = newNamespace(t, s.backstage)
	s.clientset = kubernetes.NewForConfigOrDie(s.journal.ForTest(cfg))
	cfg.ContentType = "" // controller-runtime chooses one for each kind.
	s.client = newClient(t, s.journal.ForTest(cfg))
	s.journal.ReportOnFailure(s.doomed)
	return s
}

func newClient(t require.TestingT, cfg *rest.Config) client.WithWatch {
	c, err := client.NewWithWatch(cfg, client.Options{Scheme: scheme})
	require.NoError(t, err)
	return c
}

func newNamespace(t require.TestingT, c client.Client) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "shop-"}}
	require.NoError(t, c.Create(context.Background(), namespace))
	return namespace.Name
}

// clientFor returns the client of an actor that the real test plays.
func (s *scene) clientFor(actor string) client.Client {
	return newClient(s, s.journal.For(actor, plane.Config()))
}

func (s *scene) must(err error) {
	s.Helper()
	require.NoError(s, err)
}

func (s *scene) startOperator(cfg *rest.Config, f fault) ctrl.Manager {
	cfg = s.journal.For("operator", cfg)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodGet || strings.Contains(req.URL.Path, "/events") {
				return next.RoundTrip(req)
			}
			s.writing.RLock()
			defer s.writing.RUnlock()
			defer s.operatorsWrites.Add(1)
			resp, err := next.RoundTrip(req)
			if err != nil {
				return nil, err
			}
			// The journal has an answer once it has been read.
			body, err := io.ReadAll(resp.Body)
			err = errors.Join(err, resp.Body.Close())
			resp.Body = io.NopCloser(bytes.NewReader(body))
			return resp, err
		})
	})
	manager, err := newOperator(cfg, s.namespace, f)
	s.must(err)
	s.Cleanup(start(s, manager))
	return manager
}

func start(t require.TestingT, manager ctrl.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- manager.Start(ctx) }()
	return func() {
		cancel()
		require.NoError(t, <-stopped)
	}
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *scene) createOrders(members int32) {
	s.must(s.client.Create(s.Context(), &dbv1.Database{ObjectMeta: s.meta("orders"), Spec: dbv1.DatabaseSpec{Members: members}}))
}

func (s *scene) scaleOrders(members int) {
	s.must(s.client.Patch(s.Context(), &dbv1.Database{ObjectMeta: s.meta("orders")}, mergePatch(`{"spec": {"members": %d}}`, members)))
}

// makeReady plays the StatefulSet controller.
func (s *scene) makeReady(replicas int) {
	s.must(s.client.Status().Patch(s.Context(), &appsv1.StatefulSet{ObjectMeta: s.meta("orders")},
		mergePatch(`{"status": {"replicas": %[1]d, "readyReplicas": %[1]d}}`, replicas)))
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, format, args...))
}

// until waits for the scene to be set, so that no report depends on how fast the machine is.
func (s *scene) until(isSet func() bool) {
	s.Helper()
	s.must(wait.PollUntilContextTimeout(s.Context(), 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return isSet(), nil }))
	// The server can show a write before it has answered the operator.
	s.writing.Lock()
	defer s.writing.Unlock()
}

func (s *scene) untilOrders(isSet func(*dbv1.Database) bool) {
	s.Helper()
	s.until(func() bool {
		db := &dbv1.Database{}
		return s.backstage.Get(s.Context(), s.key("orders"), db) == nil && isSet(db)
	})
}

func (s *scene) untilObserved(generation int64) {
	s.Helper()
	s.untilOrders(func(db *dbv1.Database) bool { return db.Status.ObservedGeneration == generation })
}

func (s *scene) untilEvent(reason string) {
	s.Helper()
	s.until(func() bool {
		var events corev1.EventList
		return s.backstage.List(s.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{"reason": reason}) == nil && len(events.Items) > 0
	})
}

const turns = 10

// poll is a wait that never passes.
func (s *scene) poll(read func(ctx context.Context) error) {
	for range turns {
		_ = read(s.Context())
		time.Sleep(30 * time.Millisecond)
	}
}

func (s *scene) pollObject(obj client.Object, name string) {
	s.poll(func(ctx context.Context) error { return s.client.Get(ctx, s.key(name), obj) })
}

// fail ends the doomed test, and returns its report.
func (s *scene) fail() reportText {
	s.Helper()
	s.doomed.failed.Store(true)
	return s.read(s.doomed.end())
}

func (s *scene) read(log string) reportText {
	s.Helper()
	s.Log(log)
	require.Regexp(s, `^What happened, up to the failure (at|between \S+ and) \+\d+\.\ds:`, log)
	require.LessOrEqual(s, len(strings.Split(log, "\n")), 40)
	return reportText{s.T, strings.ReplaceAll(log, s.namespace, "shop")}
}

type reportText struct {
	*testing.T
	text string
}

// leadsWith checks that one of the first few lines matches.
func (r reportText) leadsWith(pattern string) {
	r.Helper()
	const nearTheTop = 7
	lines := strings.Split(r.text, "\n")
	require.Regexp(r, "(?m)"+pattern, strings.Join(lines[:min(len(lines), nearTheTop)], "\n"))
}

func (r reportText) has(pattern string) {
	r.Helper()
	require.Regexp(r, "(?m)"+pattern, r.text)
}

func (r reportText) lacks(pattern string) {
	r.Helper()
	require.NotRegexp(r, "(?m)"+pattern, r.text)
}

func (r reportText) hasOnce(pattern string) {
	r.Helper()
	require.Len(r, regexp.MustCompile("(?m)^.*(?:"+pattern+").*$").FindAllString(r.text, -1), 1, "lines that match %s", pattern)
}

var briefly = waiter.Options{Timeout: 500 * time.Millisecond}
