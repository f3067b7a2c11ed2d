package journal

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

// Suites that really fail, and the operator in another process, are this test binary run once more.

const orderVariable = "JOURNAL_TEST_ORDER"

// order tells a child process what to do.
type order struct {
	Host      string
	TLS       rest.TLSClientConfig
	Namespace string
	Fault     fault
}

func isChild() bool { return os.Getenv(orderVariable) != "" }

func ctrlRequest(key client.ObjectKey) ctrl.Request { return ctrl.Request{NamespacedName: key} }

// inChild runs body in another process, as the calling test, and returns the command. There it returns nil.
func inChild(t *testing.T, o func() order, body func(*rest.Config, order)) *exec.Cmd {
	if isChild() {
		var o order
		require.NoError(t, json.Unmarshal([]byte(os.Getenv(orderVariable)), &o))
		body(&rest.Config{Host: o.Host, TLSClientConfig: o.TLS, QPS: -1}, o)
		return nil
	}
	given := o()
	given.Host, given.TLS = plane.Config().Host, plane.Config().TLSClientConfig
	encoded, err := json.Marshal(given)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$", "-ginkgo.no-color")
	cmd.Env = append(os.Environ(), orderVariable+"="+string(encoded))
	return cmd
}

// reportsOf runs a suite that fails, and returns its reports by the name of the Database that each is about.
func reportsOf(t *testing.T, suite func(*rest.Config)) map[string]reportText {
	cmd := inChild(t, func() order { return order{} }, func(cfg *rest.Config, _ order) { suite(cfg) })
	if cmd == nil {
		return nil
	}
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	require.Error(t, err)
	require.NotContains(t, string(output), "DATA RACE")
	reports := map[string]reportText{}
	for _, text := range regexp.MustCompile(`What happened.*(\n +([a-z]+: | {9}).*)+`).FindAllString(string(output), -1) {
		name := regexp.MustCompile(`creates Database (\w+)`).FindStringSubmatch(text)
		require.NotNil(t, name, text)
		reports[name[1]] = reportText{t, text}
	}
	return reports
}

// cleanUp removes what a report needs to read.
func cleanUp(c client.Client, namespace string) {
	ctx := context.Background()
	for _, kind := range []client.Object{&corev1.Event{}, &appsv1.StatefulSet{}, &dbv1.Database{}} {
		_ = c.DeleteAllOf(ctx, kind, client.InNamespace(namespace))
	}
	_ = c.List(ctx, &corev1.PodList{}, client.InNamespace(namespace))
}

// createWithWarning has another process complain about the Database, which only the reads after the failure can show.
func createWithWarning(t require.TestingT, c, backstage client.Client, namespace, name string) *dbv1.Database {
	db := &dbv1.Database{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	require.NoError(t, c.Create(context.Background(), db))
	require.NoError(t, backstage.Create(context.Background(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{Kind: "Database", Namespace: namespace, Name: name, UID: db.UID},
		Type:           corev1.EventTypeWarning, Reason: "Broken", Message: name + " is broken",
	}))
	return db
}

func showsTheMomentOfFailure(t *testing.T, reports map[string]reportText, names ...string) {
	if isChild() {
		return
	}
	require.Len(t, reports, len(names))
	for _, name := range names {
		require.Contains(t, reports, name)
		report := reports[name]
		report.leadsWith(`polled: +Database \S+/` + name + `, \d+ times`)
		report.leadsWith(`Warning Broken.*: ` + name + ` is broken`)
		report.lacks(`deletes|terminating|is gone|unset|Pod list`)
		if name != "bypassed" {
			report.lacks(`note:`)
		}
		for _, other := range names {
			if other != name {
				report.lacks(other)
			}
		}
	}
}

func TestGinkgo(t *testing.T) {
	t.Parallel()
	reports := reportsOf(t, func(cfg *rest.Config) {
		j := journal.New(journal.Options{})
		c, backstage := newClient(t, j.ForTest(cfg)), newClient(t, cfg)
		var namespace string
		ginkgo.BeforeEach(func() {
			j.ReportOnFailure(ginkgo.GinkgoT())
			namespace = newNamespace(ginkgo.GinkgoT(), backstage)
		})
		neverReady := func(ctx context.Context, db *dbv1.Database) {
			gomega.Eventually(func(g gomega.Gomega) {
				defer func() { _ = c.Get(ctx, client.ObjectKeyFromObject(db), db) }() // Gomega's own panic is no failure.
				g.Expect(db.Status.ReadyMembers).To(gomega.BeEquivalentTo(1))
			}).WithContext(ctx).WithTimeout(time.Second).Should(gomega.Succeed())
		}
		create := func(name string) *dbv1.Database {
			return createWithWarning(ginkgo.GinkgoT(), c, backstage, namespace, name)
		}
		ginkgo.It("passes", func() { create("passing") })
		ginkgo.It("defers", func(ctx context.Context) {
			defer cleanUp(c, namespace)
			neverReady(ctx, create("deferred"))
		})
		ginkgo.It("defers a clean-up", func(ctx context.Context) {
			ginkgo.DeferCleanup(cleanUp, c, namespace)
			neverReady(ctx, create("registered"))
		})
		ginkgo.Context("with a timeout", func() {
			var db *dbv1.Database
			ginkgo.BeforeEach(func(ctx context.Context) { // A slow machine may get no read done within the timeout.
				db = create("overdue")
				for range 2 {
					_ = c.Get(ctx, client.ObjectKeyFromObject(db), db)
				}
			})
			ginkgo.It("times out", ginkgo.NodeTimeout(500*time.Millisecond), func(ctx context.Context) {
				defer cleanUp(c, namespace)
				neverReady(ctx, db)
			})
		})
		ginkgo.Context("with an AfterEach", func() {
			ginkgo.AfterEach(func() { cleanUp(c, namespace) })
			ginkgo.It("fails", func(ctx context.Context) { neverReady(ctx, create("afterwards")) })
		})
		ginkgo.Context("with a clean-up that goes past the journal", func() {
			var db *dbv1.Database
			ginkgo.AfterEach(func(ctx context.Context) {
				_ = backstage.Delete(ctx, db)
				var operator sync.WaitGroup
				operator.Go(func() {
					_ = newClient(t, j.For("operator", cfg)).Patch(ctx, db, mergePatch(`{"metadata": {"finalizers": null}}`))
				})
				operator.Wait()
			})
			ginkgo.It("fails", func(ctx context.Context) {
				db = create("bypassed")
				gomega.Expect(c.Patch(ctx, db, mergePatch(`{"metadata": {"finalizers": [%q]}}`, finalizer))).To(gomega.Succeed())
				neverReady(ctx, db)
			})
		})
		gomega.RegisterFailHandler(ginkgo.Fail)
		ginkgo.RunSpecs(t, "failing")
	})
	showsTheMomentOfFailure(t, reports, "deferred", "registered", "overdue", "afterwards", "bypassed")
}

func TestParallelTests(t *testing.T) {
	t.Parallel()
	reports := reportsOf(t, func(cfg *rest.Config) {
		j := journal.New(journal.Options{})
		c, backstage := newClient(t, j.ForTest(cfg)), newClient(t, cfg)
		run := func(name string, fail func(t *testing.T, isReady func() bool)) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				namespace := newNamespace(t, backstage)
				j.ReportOnFailure(t, namespace)
				t.Cleanup(func() { cleanUp(c, namespace) })
				defer cleanUp(c, namespace)
				key := client.ObjectKeyFromObject(createWithWarning(t, c, backstage, namespace, name))
				fail(t, func() bool {
					db := &dbv1.Database{}
					return c.Get(context.Background(), key, db) == nil && db.Status.ReadyMembers == 1
				})
			})
		}
		run("passing", func(_ *testing.T, isReady func() bool) { isReady() })
		run("plain", func(t *testing.T, isReady func() bool) {
			for range turns {
				isReady()
			}
			t.Fatal("not ready")
		})
		run("required", func(t *testing.T, isReady func() bool) {
			require.Eventually(t, isReady, time.Second, 20*time.Millisecond)
		})
		run("asserted", func(t *testing.T, isReady func() bool) {
			assert.Eventually(t, isReady, time.Second, 20*time.Millisecond)
		})
	})
	showsTheMomentOfFailure(t, reports, "plain", "required", "asserted")
}

func TestPanic(t *testing.T) {
	t.Parallel()
	reports := reportsOf(t, func(cfg *rest.Config) {
		j := journal.New(journal.Options{})
		c, backstage := newClient(t, j.ForTest(cfg)), newClient(t, cfg)
		namespace := newNamespace(t, backstage)
		j.ReportOnFailure(t)
		defer cleanUp(c, namespace)
		db := createWithWarning(t, c, backstage, namespace, "panicking")
		for range turns {
			require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(db), db))
		}
		t.Log(db.Status.Conditions[0])
	})
	showsTheMomentOfFailure(t, reports, "panicking")
}

func TestOperatorInAnotherProcess(t *testing.T) {
	t.Parallel()
	run := func(f fault, test func(*scene)) {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			var s *scene
			cmd := inChild(t, func() order {
				s = newScene(t, journal.Options{})
				return order{Namespace: s.namespace, Fault: f}
			}, func(cfg *rest.Config, o order) {
				cfg.UserAgent = "db-operator/1.0"
				manager, err := newOperator(cfg, o.Namespace, o.Fault)
				require.NoError(t, err)
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute) // In case its parent is killed.
				defer cancel()
				require.NoError(t, manager.Start(ctx))
			})
			if cmd == nil {
				return
			}
			require.NoError(t, cmd.Start())
			t.Cleanup(func() { _ = cmd.Wait() }) // It reports the kill.
			s.createOrders(2)
			test(s)
		})
	}
	run(invalidChild, func(s *scene) {
		s.untilEvent("FailedCreate")
		s.pollObject(&appsv1.StatefulSet{}, "orders")
		report := s.fail()
		report.leadsWith("Warning FailedCreate.*`selector` does not match template `labels`")
		report.lacks(`silence`)
	})
	run(failsAfterChange, func(s *scene) {
		s.untilObserved(1)
		s.scaleOrders(3)
		s.pollObject(&dbv1.Database{}, "orders")
		report := s.fail()
		report.leadsWith(`the status is stale \(generation 2, observed 1\)`)
		report.leadsWith(`silence: no change by anyone else was seen .* after the test's last write \(Database orders: spec.members 2 → 3`)
		report.has(`db-operator +creates StatefulSet orders: .*spec.replicas=2`)
		report.has(`db-operator +Database orders: Available=False \(Starting\), observed 1, metadata.finalizers`)
	})
}
