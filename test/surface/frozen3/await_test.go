package frozen3

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

// The tests of frozen2 cover what this release's output has in common with that one's.
func TestWhatThisReleaseAdded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, ctx := NewWithT(t), t.Context()
		scheme := runtime.NewScheme()
		g.Expect(corev1.AddToScheme(scheme)).To(Succeed())
		scheme.AddKnownTypes(schema.GroupVersion{Group: "example.com", Version: "v1"}, &dbv1.Database{}, &dbv1.DatabaseList{})
		web := metav1.ObjectMeta{Namespace: "shop", Name: "web"}
		db := &dbv1.Database{ObjectMeta: web, Spec: dbv1.DatabaseSpec{Members: 1}, Status: dbv1.DatabaseStatus{ReadyMembers: 1}}
		event := &corev1.Event{ObjectMeta: web, Reason: "Pulled", InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "shop", Name: "web"}}
		c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(&corev1.Pod{ObjectMeta: web}, db, event).Build()
		await := NewAwait(c, waiter.Options{}).WithGomega(g).Within(time.Minute).Described("in %s", "shop")
		key := client.ObjectKeyFromObject(db)

		pod := await.PodAt(key).Within(time.Second).Described("the Pod")
		g.Expect(pod.Patch(ctx, func(pod *corev1.Pod) error {
			pod.Spec.NodeName = "node"
			return nil
		})).To(Succeed())
		g.Expect(pod.PatchStatus(ctx, func(pod *corev1.Pod) error {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, Message: "all is well"}}
			return nil
		})).To(Succeed())
		g.Expect(pod.ShouldBe(ctx, PodHasConditionLike(metav1.Condition{Message: "well"})).Spec.NodeName).To(Equal("node"))
		pod.ShouldMatch(ctx, HaveField("Spec.NodeName", "node"))
		g.Expect(pod.UntilEvent(ctx, waiter.EventLike{Reason: "Pulled"})).To(Succeed())
		await.PodList(&corev1.PodList{}).Within(time.Second).Described("all").ShouldBe(ctx, waiter.Exactly(1), PodIsReady)
		await.List(&corev1.EventList{}).ShouldBe(ctx, waiter.Exactly(1))
		await.DatabaseAt(key).ShouldBe(ctx, DatabaseIsReady)

		unevaluable := That(func(g Gomega, pod *corev1.Pod) {
			g.Expect(pod).To(WithTransform(strings.ToLower, BeEmpty()), "expected none")
		})
		g.Expect(pod.Stays(ctx, time.Second, waiter.Not(unevaluable))).To(And(MatchError(waiter.ErrGap), MatchError(HavePrefix("in shop: the Pod\n"))))

		g.Expect(pod.Delete(ctx)).To(Succeed())
		g.Expect(pod.StaysGone(ctx, time.Second)).To(Succeed())
	})
}
