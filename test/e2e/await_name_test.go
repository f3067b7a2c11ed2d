package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

func TestAHandleForANameMeansTheName(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		a := s.await.WithGomega(gomega.NewWithT(t)).StatefulSetAt(s.key("a"))
		must(t, a.Gone(patient(t)))
		must(t, a.StaysGone(patient(t), moment))
		absent := startErr(t, func(ctx context.Context) error { return a.StaysGone(ctx, forever) })
		absent.reports(notSeen)
		s.create("a", withUID, hold)
		absent.failsWith(waiter.ErrFailed, "/a not absent", "it was created")
		wantError(t, a.StaysGone(patient(t), moment), waiter.ErrFailed, "it exists")

		first := a.ShouldBe(patient(t), at[set](1))
		s.update("a", step(2))
		second := a.ShouldMatch(patient(t), gomega.HaveField("Annotations", gomega.HaveKeyWithValue(stepKey, "2")))
		wantEqual(t, "the versions that passed", version(first)+" "+version(second), "a@1 a@2")

		s.delete("a")
		a.ShouldBe(patient(t), waiter.ObjectIsTerminating)
		s.update("a", release)
		s.create("a", withUID, step(3))
		_, _ = startErr(t, a.Gone).waitsOn(notDeleting)
		must(t, a.Delete(patient(t)))
		must(t, a.StaysGone(patient(t), moment))
		wantText(t, s.await.StatefulSetAt(ctrlclient.ObjectKey{Name: "a"}).Gone(t.Context()), "does not name a StatefulSet")
	})
}

func TestDeleteByNameOutlastsAController(t *testing.T) {
	t.Parallel()
	for name, times := range map[string]int{"once": 1, "for ever": -1} {
		parallel(t, name, func(t *testing.T) {
			s, client := onServer(newPlane, typedClient)(t)
			template := s.create("a")
			created := 0
			controller, err := waiters.HandleStatefulSetEvents(t.Context(), client, everything, defaults, waiter.Handler[set]{
				OnDelete: func(ctx context.Context, _ set) error {
					if created == times {
						return nil
					}
					created++
					return errOf(s.writer.Create(ctx, &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: template.Spec}, metav1.CreateOptions{}))
				},
			})
			must(t, err)
			// The controller gets two seconds to act, as the machine may be busy.
			a := watchingAwait(t, newPlane.Config()).With(waiter.Options{PollInterval: 2 * time.Second}).StatefulSetAt(ctrlclient.ObjectKeyFromObject(template))
			if times < 0 {
				wantError(t, a.Within(10*time.Second).Delete(t.Context()), context.DeadlineExceeded, "was created again each time", "stop whatever creates it")
				return
			}
			must(t, a.Delete(patient(t)))
			must(t, controller.Stop(patient(t)))
			wantEqual(t, "how often it was created again", created, 1)
			wantEqual(t, "it is gone", apierrors.IsNotFound(errOf(s.writer.Get(t.Context(), "a", metav1.GetOptions{}))), true)
		})
	}
}

func TestWithinAndDescribed(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		var f failure
		await := s.failingThrough(&f)
		list := await.StatefulSetList(&appsv1.StatefulSetList{}, ctrlclient.InNamespace(s.namespace))
		a := await.StatefulSetAt(s.key("a"))
		var line int
		for _, fail := range []func(){
			func() {
				line = nextLine()
				a.Within(moment).Described("after %d", 2).ShouldBe(t.Context())
			},
			func() {
				line = nextLine()
				a.Described("after 2").Within(moment).ShouldMatch(t.Context(), gomega.BeNil())
			},
			func() {
				line = nextLine()
				list.Within(moment).Described("after %s", "2").ShouldBe(t.Context(), waiter.All())
			},
		} {
			if fail(); !strings.HasPrefix(f.message, "after 2\nStatefulSet ") || f.line != line {
				t.Errorf("got at line %d, for line %d: %s", f.line, line, f.message)
			}
		}
		err := await.Within(moment).Described("100%% done\x1b").Ready(t.Context(), metadataOf(s.store, "a"))
		wantError(t, err, context.DeadlineExceeded, `100% done\x1b`+"\n")
		wantEqual(t, "it is still an Error", errors.As(err, new(*waiter.Error)), true)
	})
}

func TestASecretsFailureShowsItsDescription(t *testing.T) {
	t.Parallel()
	client := newClient(t, newPlane)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: newPlane.namespace(t), Name: "a"}, StringData: map[string]string{"password": "hunter2"}}
	must(t, client.Create(t.Context(), secret))
	err := newAwait(client).Secret(secret).Described("once rotated").Stays(patient(t), forever, waiters.That(func(g gomega.Gomega, s *corev1.Secret) {
		g.Expect(string(s.Data["password"])).To(gomega.BeEmpty())
	}))
	wantText(t, err, "once rotated\n", "withheld")
	wantWithout(t, err, "hunter2")
}

func TestAListOfAnyKind(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		s.create("a", joinTeam)
		s.create("b")
		s.setStatus("a", available(true, 1))
		loose, metadata := &unstructured.UnstructuredList{}, &metav1.PartialObjectMetadataList{}
		wantText(t, s.await.List(loose).Until(t.Context(), waiter.All()), "call SetGroupVersionKind")
		loose.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("StatefulSetList"))
		metadata.SetGroupVersionKind(loose.GroupVersionKind())
		here := ctrlclient.InNamespace(s.namespace)

		must(t, s.await.List(loose, here).Until(patient(t), waiter.AtLeast(1), waiter.ObjectIsReady))
		wantEqual(t, "the items", len(loose.Items), 2)
		must(t, s.await.List(metadata, here, ctrlclient.HasLabels{"team"}).Until(patient(t), waiter.Exactly(1)))
		wantEqual(t, "the item", metadata.Items[0].Name, "a")
		must(t, s.await.List(&appsv1.DaemonSetList{}, here).Stays(patient(t), moment, waiter.None()))
	})
}

func TestHasConditionLike(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	s.create("a")
	s.setStatus("a", stalled)
	current, stale := s.get("a"), s.update("a", newGeneration)
	for like, want := range map[metav1.Condition]bool{
		{Type: "Stalled"}: true, {Reason: "NoDisk"}: true, {Status: "True", Message: "volume is"}: true, {}: true,
		{Type: "Stalled", Status: "False"}: false, {Type: "Ready"}: false, {Reason: "NoDis"}: false, {Message: "disk"}: false, {ObservedGeneration: 7}: false,
	} {
		for obj, want := range map[set][2]bool{current: {want, !want}, stale: {false, false}} {
			holds, _ := waiters.StatefulSetHasConditionLike(like)(obj)
			negated, _ := waiter.Not(waiters.StatefulSetHasConditionLike(like))(obj)
			wantEqual(t, like.String()+" and its negation", [2]bool{holds, negated}, want)
		}
	}
	wantText(t, errOf(waiters.StatefulSetHasConditionLike(metav1.Condition{Type: "Stalled", Message: "quota"})(current)),
		`Stalled with "quota" in its message: Stalled is True (NoDisk: the volume is gone)`)
}

func TestUntilEvent(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		earlier := s.create("a", withUID)
		must(t, s.client.Create(t.Context(), eventAbout(earlier, corev1.EventTypeWarning, "FailedCreate", "exceeded quota")))
		s.delete("a")
		obj := s.create("a", withUID)
		must(t, s.client.Create(t.Context(), eventAbout(obj, corev1.EventTypeNormal, "Created", "made one")))
		quota := waiter.EventLike{Type: "Warning", Reason: "FailedCreate", Message: "quota"}

		must(t, s.await.StatefulSet(earlier).UntilEvent(patient(t), quota))
		must(t, s.await.StatefulSet(obj).UntilEvent(patient(t), waiter.EventLike{}))
		_, _ = startErr(t, func(ctx context.Context) error { return s.await.StatefulSetAt(s.key("b")).UntilEvent(ctx, quota) }).waitsOn(notSeen)
		wait := startErr(t, func(ctx context.Context) error { return s.await.StatefulSetAt(s.key("a")).UntilEvent(ctx, quota) })
		wait.reports(`/a has no Event Warning FailedCreate with "quota" in its message`, "event:   Normal Created", "made one")

		s.delete("a")
		about := eventAbout(s.create("a", withUID), "", "", "")
		must(t, s.client.Create(t.Context(), &eventsv1.Event{
			ObjectMeta: about.ObjectMeta, Regarding: about.InvolvedObject, Type: "Warning", Reason: "FailedCreate", Note: "over quota",
			EventTime: metav1.NowMicro(), ReportingController: "example.com/test", ReportingInstance: "test", Action: "Create",
		}))
		wait.succeeds()
	})
}
