package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/diagnose"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// TestRootCauses has a control plane of its own, for the same reason as TestReadyOnRealControllers.
func TestRootCauses(t *testing.T) {
	t.Parallel()
	p := &plane{options: controlplane.Options{ControllerManager: true, MoreControllers: []string{
		"job", "persistentvolume-binder", "resourcequota", "statefulset",
	}}}
	t.Cleanup(func() { must(t, p.stop()) })
	must(t, p.start())
	p.RequireControllers(t)

	for name, test := range map[string]func(*testing.T, *cluster){
		"crash loop":          causeIsACrashLoop,
		"image":               causeIsTheNewImage,
		"init container":      causeIsAnInitContainer,
		"probe":               causeIsAProbe,
		"claim":               causeIsAClaim,
		"first consumer":      causeIsNoConsumer,
		"quota":               causeIsAQuota,
		"admission":           causeIsAdmission,
		"Job":                 causeIsAFailedPod,
		"foreground deletion": causeIsADependent,
		"Namespace":           causeIsContent,
		"bound volume":        causeIsABoundClaim,
		"cycle":               ownersFormACycle,
		"generated kinds":     causeIsBelowAGeneratedKind,
		"requests":            causesCostFewRequests,
		"dead Pods":           deadPodsDoNotHideTheLiveOne,
		"logs":                theCulpritsLogIsShown,
		"two probes":          bothProbesAreShown,
		"rights":              causesWithoutRights,
	} {
		parallel(t, name, func(t *testing.T) {
			test(t, &cluster{t: t, plane: p, namespace: p.namespace(t), mapper: newClient(t, p).RESTMapper()})
		})
	}
}

// kubelet gives every Pod of one image a status, in YAML's flow style.
func (c *cluster) kubelet(image, status string) {
	c.t.Helper()
	patch, err := yaml.ToJSON([]byte("---\n{status: {" + status + "}}"))
	must(c.t, err)
	pods := c.plane.admin.CoreV1().Pods(c.namespace)
	must(c.t, errOf(waiters.HandlePodEvents(c.t.Context(), pods, everything, defaults, waiter.Handler[*corev1.Pod]{
		OnCreate: func(ctx context.Context, pod *corev1.Pod) error {
			if pod.Spec.Containers[0].Image != image {
				return nil
			}
			return ctrlclient.IgnoreNotFound(errOf(pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")))
		},
	})))
}

func (s *subject) get() *unstructured.Unstructured {
	s.t.Helper()
	obj, err := waiter.WaitForObjectState(patient(s.t), s.client, s.name, defaults, waiter.ObjectExists[object])
	must(s.t, err)
	return obj
}

// asOwner returns metadata that makes s the owner.
func (s *subject) asOwner() string {
	obj := s.get()
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q, blockOwnerDeletion: true}]",
		obj.GetAPIVersion(), obj.GetKind(), obj.GetName(), obj.GetUID())
}

var soon = waiter.Options{Timeout: 500 * time.Millisecond}

// failsSaying repeats a wait until the controllers have got far enough for its error to hold the fragments.
func failsSaying(t *testing.T, wait func(context.Context) error, fragments ...string) *waiter.Error {
	t.Helper()
	var err error
	for ctx := patient(t); ctx.Err() == nil; time.Sleep(moment) {
		var failure *waiter.Error
		if err = wait(t.Context()); errors.As(err, &failure) && containsAll(err.Error(), fragments) {
			t.Log(err)
			return failure
		}
	}
	t.Fatalf("got %v\nwant an error with %q", err, fragments)
	return nil
}

func (c *cluster) diagnosing() waiter.Options {
	return waiter.Options{Timeout: soon.Timeout, Diagnose: diagnose.RootCauses(c.plane.admin, diagnose.Options{})}
}

// isUnreadyBecause checks Await and the hook for a clientset, and returns the error of the first.
func (c *cluster) isUnreadyBecause(s *subject, fragments ...string) *waiter.Error {
	c.t.Helper()
	await := newAwait(newClient(c.t, c.plane)).With(soon)
	failure := failsSaying(c.t, func(ctx context.Context) error { return await.Object(s.get()).Until(ctx, waiter.ObjectIsReady) }, fragments...)
	_ = failsSaying(c.t, func(ctx context.Context) error {
		return errOf(waiter.WaitForObjectReady[object](ctx, s.client, s.name, c.diagnosing()))
	}, fragments...)
	return failure
}

func (c *cluster) staysBecause(s *subject, fragments ...string) {
	c.t.Helper()
	await := newAwait(newClient(c.t, c.plane)).With(soon)
	_ = failsSaying(c.t, func(ctx context.Context) error { return await.Gone(ctx, s.get()) }, fragments...)
	_ = failsSaying(c.t, func(ctx context.Context) error {
		return waiter.WaitForObjectDeleted(ctx, s.client, s.name, c.diagnosing())
	}, fragments...)
}

func wantWithout(t *testing.T, err error, fragment string) {
	t.Helper()
	if strings.Contains(err.Error(), fragment) {
		t.Errorf("got %v\nwant no %q", err, fragment)
	}
}

const (
	oomKilled = `phase: Running, containerStatuses: [{name: main, restartCount: 5, state: {waiting: {reason: CrashLoopBackOff}},
		lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]`
	oomKilledText = "container main is in CrashLoopBackOff; last exit 137 (OOMKilled), 5 restarts"
	mainContainer = "containers: [{name: main, image: " + `"` + appImage + `"}]`
)

func templateWith(spec string) string {
	return "template: {metadata: {labels: {app: web}}, spec: {" + spec + "}}"
}

func causeIsACrashLoop(t *testing.T, c *cluster) {
	c.kubelet(appImage, oomKilled)
	web := c.create("apps/v1", "Deployment", "web", "spec: {replicas: 3, "+webSelector+", "+webTemplate(appImage)+"}")
	failure := c.isUnreadyBecause(web, "because: ReplicaSet web-", "and 2 more like it: "+oomKilledText)
	pod := failure.RootCauses[0].Children[0]
	wantEqual(t, "the Pods, as data", fmt.Sprint(pod.Kind, " ", pod.Namespace, " ", pod.Count, " ", pod.Reason), "Pod "+c.namespace+" 3 "+oomKilledText)

	_ = failsSaying(t, func(ctx context.Context) error {
		return errOf(waiters.WaitForPodReady(ctx, c.plane.admin.CoreV1().Pods(c.namespace), pod.Name, soon))
	}, "container main", "last exit 137 (OOMKilled), 5 restarts")

	tree := []string{"because: Deployment " + c.namespace + "/web\n", oomKilledText}
	_ = failsSaying(t, func(ctx context.Context) error {
		return newAwait(newClient(t, c.plane)).With(soon).Ready(ctx, web.get(), c.watch("v1", "Namespace", c.namespace).get())
	}, tree...)
	collector := waiter.NewCollector(t.Context(), waiter.CollectorOptions{})
	defer collector.Stop()
	options := waiter.Options{Diagnose: c.diagnosing().Diagnose}
	must(t, waiters.CollectDeployment(collector, c.plane.admin.AppsV1().Deployments(c.namespace), everything, options, waiters.DeploymentIsReady))
	_ = failsSaying(t, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, soon.Timeout)
		defer cancel()
		return collector.Wait(ctx)
	}, tree...)
}

func causeIsTheNewImage(t *testing.T, c *cluster) {
	c.kubelet(appImage, oomKilled)
	c.kubelet(brokenImage, `containerStatuses: [{name: main, state: {waiting: {reason: ErrImagePull, message: "manifest unknown"}}}]`)
	web := c.create("apps/v1", "Deployment", "web", "spec: {"+webSelector+", "+webTemplate(appImage)+"}")
	_ = c.isUnreadyBecause(web, oomKilledText)
	web.patch("spec: {" + webTemplate(brokenImage) + "}")
	wantWithout(t, c.isUnreadyBecause(web, `container main cannot get image "`+brokenImage+`" (ErrImagePull: manifest unknown)`), "OOMKilled")
}

func causeIsAnInitContainer(t *testing.T, c *cluster) {
	c.kubelet(appImage, `initContainerStatuses: [{name: migrate, restartCount: 1, state: {terminated: {exitCode: 2, reason: Error, message: "no such table"}}}],
		containerStatuses: [{name: main, state: {waiting: {reason: PodInitializing}}}]`)
	web := c.create("apps/v1", "StatefulSet", "web", "spec: {"+webSelector+", "+templateWith("initContainers: [{name: migrate, image: app}], "+mainContainer)+"}")
	wantWithout(t, c.isUnreadyBecause(web, "Pod web-0: init container migrate exited with 2 (Error: no such table), 1 restart"), "container main")
}

func causeIsAProbe(t *testing.T, c *cluster) {
	c.kubelet(appImage, "phase: Running, containerStatuses: [{name: main, started: true, state: {running: {}}}]")
	web := c.create("apps/v1", "StatefulSet", "web",
		"spec: {"+webSelector+", "+templateWith(`containers: [{name: main, image: "`+appImage+`", readinessProbe: {httpGet: {port: 80}}}]`)+"}")
	must(t, errOf(c.plane.admin.CoreV1().Events(c.namespace).Create(t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "probe"},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: c.namespace, Name: "web-0", UID: c.watch("v1", "Pod", "web-0").get().GetUID()},
		Type:           corev1.EventTypeWarning, Reason: "Unhealthy", Count: 7, Message: "Readiness probe failed: 503\n\x1b[2J",
	}, metav1.CreateOptions{})))
	_ = c.isUnreadyBecause(web, "container main is running, but does not pass its readiness probe", `7 times: Readiness probe failed: 503\n\x1b[2J`)
}

func claimSpec(class string) string {
	return "spec: {storageClassName: " + class + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
}

func causeIsAClaim(_ *testing.T, c *cluster) {
	c.kubelet(appImage, `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "pod has unbound immediate PersistentVolumeClaims"}]`)
	web := c.create("apps/v1", "StatefulSet", "web", "spec: {volumeClaimTemplates: [{metadata: {name: data}, "+claimSpec("fast")+"}], "+webSelector+", "+
		templateWith("volumes: [{name: more, persistentVolumeClaim: {claimName: absent}}], "+mainContainer)+"}")
	_ = c.isUnreadyBecause(web, "Pod web-0: unschedulable (pod has unbound", `PersistentVolumeClaim data-web-0: Pending, of StorageClass "fast"`,
		`storageclass.storage.k8s.io "fast" not found`, "PersistentVolumeClaim absent: does not exist")
}

func causeIsNoConsumer(_ *testing.T, c *cluster) {
	c.create("storage.k8s.io/v1", "StorageClass", "late", "provisioner: example.com/disks, volumeBindingMode: WaitForFirstConsumer")
	_ = c.isUnreadyBecause(c.create("v1", "PersistentVolumeClaim", "data", claimSpec("late")), "Normal WaitForFirstConsumer", "waiting for first consumer")
}

func causeIsAQuota(_ *testing.T, c *cluster) {
	c.create("v1", "ResourceQuota", "none", `spec: {hard: {pods: "0"}}`).wait().succeeds()
	// Admission learns of a quota through a cache, so a first Pod may get past it.
	web := c.create("apps/v1", "Deployment", "web", "spec: {replicas: 20, "+webSelector+", "+webTemplate(appImage)+"}")
	_ = c.isUnreadyBecause(web, "because: ReplicaSet web-", "exceeded quota: none")
}

func causeIsAdmission(_ *testing.T, c *cluster) {
	web := c.create("apps/v1", "StatefulSet", "web", "spec: {"+webSelector+", "+templateWith("priorityClassName: absent, "+mainContainer)+"}")
	_ = c.isUnreadyBecause(web, "Warning FailedCreate", "no PriorityClass with name absent")
}

func causeIsAFailedPod(t *testing.T, c *cluster) {
	c.kubelet(appImage, `phase: Failed, containerStatuses: [{name: main, state: {terminated: {exitCode: 3, reason: Error, message: "password hunter2"}}}]`)
	job := c.create("batch/v1", "Job", "migrate", "spec: {backoffLimit: 0, "+
		templateWith(`restartPolicy: Never, containers: [{name: main, image: "`+appImage+`", terminationMessagePolicy: FallbackToLogsOnError}]`)+"}")
	// The controller records its Event before it writes the condition.
	failure := c.isUnreadyBecause(job, "is True (BackoffLimitExceeded", "Warning BackoffLimitExceeded", "Pod migrate-", "phase is Failed; container main exited with 3 (Error)")
	wantError(t, failure, waiter.ErrFailed)
	wantWithout(t, failure, "hunter2")
}

func causeIsADependent(t *testing.T, c *cluster) {
	web := c.create("apps/v1", "Deployment", "web",
		"spec: {"+webSelector+", template: {metadata: {labels: {app: web}, finalizers: [example.com/drain]}, spec: {"+mainContainer+"}}}")
	_ = c.isUnreadyBecause(web, "not scheduled to a node yet")
	must(t, web.client.Delete(t.Context(), "web", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
	c.staysBecause(web, "because: ReplicaSet web-", "Pod web-", "terminating, held by finalizers example.com/drain")
}

func causeIsContent(t *testing.T, c *cluster) {
	c.create("v1", "Pod", "held", "metadata: {finalizers: [example.com/drain]}, spec: {"+mainContainer+"}")
	namespace := c.watch("v1", "Namespace", c.namespace)
	must(t, namespace.client.Delete(t.Context(), c.namespace, metav1.DeleteOptions{}))
	c.staysBecause(namespace, "Pod "+c.namespace+"/held: terminating, held by finalizers example.com/drain")
}

func causeIsABoundClaim(t *testing.T, c *cluster) {
	volume := c.create("v1", "PersistentVolume", "held",
		"spec: {capacity: {storage: 1Gi}, csi: {driver: example.com, volumeHandle: a}, accessModes: [ReadWriteOnce], storageClassName: held}")
	volume.wait().succeeds()
	c.create("v1", "PersistentVolumeClaim", "data", claimSpec("held")).wait().succeeds()
	must(t, volume.client.Delete(t.Context(), "held", metav1.DeleteOptions{}))
	c.staysBecause(volume, "still bound to claim "+c.namespace+"/data")
}

func ownersFormACycle(t *testing.T, c *cluster) {
	b := c.create("v1", "Service", "b", "spec: {type: LoadBalancer, ports: [{port: 80}]}")
	d := c.create("v1", "Service", "d", "metadata: {"+b.asOwner()+"}, spec: {type: LoadBalancer, ports: [{port: 80}]}")
	c.warn(d, "slow", "reason: Slow, message: still at it")
	b.patch("metadata: {" + d.asOwner() + "}")
	await := newAwait(newClient(t, c.plane)).With(soon)
	failure := failsSaying(t, func(ctx context.Context) error { return await.Object(b.get()).Until(ctx, waiter.ObjectIsReady) }, "because: Service d")
	wantEqual(t, "what is below d", len(failure.RootCauses[0].Children), 0)
}

// A ConfigMap stands for an operator's kind: the search knows no more of the one than of the other.
func causeIsBelowAGeneratedKind(t *testing.T, c *cluster) {
	c.kubelet(appImage, oomKilled)
	top := c.create("v1", "ConfigMap", "top", "")
	c.create("v1", "Secret", "password", "metadata: {"+top.asOwner()+"}, stringData: {password: hunter2}")
	middle := c.create("v1", "Service", "middle", "metadata: {"+top.asOwner()+"}, spec: {type: LoadBalancer, ports: [{port: 80}]}")
	c.create("apps/v1", "StatefulSet", "web", "metadata: {"+middle.asOwner()+"}, spec: {"+webSelector+", "+webTemplate(appImage)+"}")
	watching, err := ctrlclient.NewWithWatch(c.plane.Config(), ctrlclient.Options{})
	must(t, err)
	for _, client := range []ctrlclient.Client{watching, startManager(t, c.plane.Config(), c.namespace).GetClient()} {
		options := waiter.Options{Timeout: soon.Timeout, Diagnose: func(context.Context, *waiter.Error) ([]string, error) { return []string{"my own"}, nil }}
		failure := failsSaying(t, func(ctx context.Context) error {
			return newAwait(client).Object(top.get()).With(options).Until(ctx, waiter.Not(waiter.ObjectExists[ctrlclient.Object]))
		}, "because: Service middle", "has no address\n             StatefulSet web: 0 of 1 replicas ready\n               Pod web-0: "+oomKilledText, "my own")
		wantWithout(t, failure, "password")
	}

	// The hook for a clientset finds this Event, and cannot pass through the Service.
	c.create("v1", "Event", "slow", fmt.Sprintf("type: Warning, reason: Slow, message: still at it, involvedObject: {kind: ConfigMap, namespace: %s, name: top, uid: %q}",
		c.namespace, top.get().GetUID()))
	failure := failsSaying(t, func(ctx context.Context) error {
		return newAwait(watching).Object(top.get()).With(c.diagnosing()).Until(ctx, waiter.Not(waiter.ObjectExists[ctrlclient.Object]))
	}, "Warning Slow", "Service middle", "Pod web-0: "+oomKilledText)
	wantEqual(t, "mentions of the Event", strings.Count(failure.Error(), "Warning Slow"), 1)
}
