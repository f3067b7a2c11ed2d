package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/diagnose"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// withLogs returns options that read logs over HTTP. No kubelet runs, so a proxy answers in its place: with
// a line that names the container, or for the container "secret" with a refusal.
func (c *cluster) withLogs() waiter.Options {
	config := c.plane.Config()
	target, err := url.Parse(config.Host)
	must(c.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(config)
	must(c.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch container := r.URL.Query().Get("container"); {
		case !strings.HasSuffix(r.URL.Path, "/log"):
			forward.ServeHTTP(w, r)
		case container == "secret":
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprint(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 400, "message": "previous terminated container not found"}`)
		default:
			_, _ = fmt.Fprintf(w, "written by %q, previous %q\n", container, r.URL.Query().Get("previous"))
		}
	}))
	c.t.Cleanup(server.Close)
	clientset := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
	return waiter.Options{Timeout: soon.Timeout, Diagnose: diagnose.RootCauses(clientset, diagnose.Options{LogLines: 5})}
}

func (c *cluster) logsSay(s *subject, fragments ...string) *waiter.Error {
	c.t.Helper()
	options := c.withLogs()
	return failsSaying(c.t, func(ctx context.Context) error {
		return errOf(waiter.WaitForObjectReady[object](ctx, s.client, s.name, options))
	}, fragments...)
}

func (c *cluster) setPodStatus(name, status string) {
	c.t.Helper()
	patch, err := yaml.ToJSON([]byte("---\n{status: {" + status + "}}"))
	must(c.t, err)
	must(c.t, errOf(c.plane.admin.CoreV1().Pods(c.namespace).Patch(c.t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")))
}

func (c *cluster) warn(about *subject, name, fields string) {
	obj := about.get()
	c.create("v1", "Event", name, fmt.Sprintf("type: Warning, %s, involvedObject: {kind: %s, namespace: %s, name: %s, uid: %q}",
		fields, obj.GetKind(), c.namespace, obj.GetName(), obj.GetUID()))
}

func deadPodsDoNotHideTheLiveOne(t *testing.T, c *cluster) {
	web := c.create("apps/v1", "ReplicaSet", "web", "spec: {"+webSelector+", "+webTemplate(appImage)+"}")
	next := func() string {
		pods, err := waiters.WaitForPodList(patient(t), c.plane.admin.CoreV1().Pods(c.namespace), everything, defaults, waiter.AtLeast(1), waiters.PodInPhase(corev1.PodPending))
		must(t, err)
		return pods[0].Name
	}
	for i := range 5 {
		c.setPodStatus(next(), fmt.Sprintf(`phase: Failed, reason: Evicted, message: "Container main was using %dMi",
			containerStatuses: [{name: main, state: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}]`, i))
	}
	live := next()
	c.setPodStatus(live, `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available"}]`)
	wantWithout(t, c.logsSay(web, "because: Pod "+live+": unschedulable", "and 4 more like it: phase is Failed (Evicted"), "written by")
}

func theCulpritsLogIsShown(t *testing.T, c *cluster) {
	pod := func(name, spec, status string) *subject {
		s := c.create("v1", "Pod", name, "spec: {"+spec+"}")
		c.setPodStatus(name, status)
		return s
	}
	const crashLoop = "restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error}}"
	const two, sidecar = "containers: [{name: app, image: a}, {name: db, image: b}]", "initContainers: [{name: proxy, image: p, restartPolicy: Always}], "

	_ = c.logsSay(pod("crash", two, "phase: Running, containerStatuses: [{name: app, state: {running: {}}}, {name: db, "+crashLoop+"}]"),
		"container db is in CrashLoopBackOff; last exit 1 (Error), 3 restarts; container app is running", "the log of container db ends:", `written by "db", previous "true"`)
	_ = c.logsSay(pod("refused", "containers: [{name: secret, image: a}]", "phase: Running, containerStatuses: [{name: secret, "+crashLoop+"}]"),
		"unread:  the log of refused (previous terminated container not found)")
	_ = c.logsSay(pod("pulling", "initContainers: [{name: setup, image: s}], "+mainContainer,
		"initContainerStatuses: [{name: setup, ready: true, state: {terminated: {exitCode: 0}}}], containerStatuses: [{name: main, state: {waiting: {reason: PodInitializing}}}]"),
		"container main is being created, which includes pulling image")
	_ = c.logsSay(pod("flapping", sidecar+mainContainer,
		"initContainerStatuses: [{name: proxy, restartCount: 5, state: {terminated: {exitCode: 0, reason: Completed}}}], containerStatuses: [{name: main, state: {waiting: {reason: PodInitializing}}}]"),
		"init container proxy exited with 0 (Completed), 5 restarts", `written by "proxy"`)

	c.kubelet(brokenImage, `phase: Failed, initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 143, reason: Error}}}],
		containerStatuses: [{name: main, state: {terminated: {exitCode: 1, reason: Error}}}]`)
	job := c.create("batch/v1", "Job", "migrate", "spec: {backoffLimit: 0, "+templateWith("restartPolicy: Never, "+sidecar+`containers: [{name: main, image: "`+brokenImage+`"}]`)+"}")
	wantWithout(t, c.logsSay(job, "container main exited with 1 (Error); init container proxy", `written by "main"`), `written by "proxy"`)
}

func bothProbesAreShown(_ *testing.T, c *cluster) {
	pod := c.create("v1", "Pod", "web", "spec: {"+mainContainer+"}")
	c.setPodStatus("web", "phase: Running, containerStatuses: [{name: main, restartCount: 1, state: {running: {}}, lastState: {terminated: {exitCode: 137}}}]")
	c.warn(pod, "first", `reason: Unhealthy, message: "Liveness probe failed: timeout", lastTimestamp: "2020-01-01T00:00:00Z"`)
	c.warn(pod, "second", `reason: Unhealthy, message: "Readiness probe failed: refused", lastTimestamp: "2020-01-01T00:01:00Z"`)
	_ = c.isUnreadyBecause(pod, "Liveness probe failed: timeout", "Readiness probe failed: refused")
}
