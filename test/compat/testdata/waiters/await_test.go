package waiters_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	"example.com/user/waiters"
)

func serverConfig(t *testing.T) *rest.Config {
	g := NewWithT(t)
	config := &rest.Config{Host: os.Getenv("TEST_SERVER"), QPS: -1}
	g.Expect(config.Host).NotTo(BeEmpty(), "test/compat starts a server, and sets TEST_SERVER")
	g.Expect(json.Unmarshal([]byte(os.Getenv("TEST_SERVER_TLS")), &config.TLSClientConfig)).To(Succeed())
	return config
}

func TestAwait(t *testing.T) {
	g, config := NewWithT(t), serverConfig(t)
	polling, err := client.New(config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	watching, err := client.NewWithWatch(config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())

	for name, c := range map[string]client.Client{"fake": fake.NewFakeClient(), "New": polling, "NewWithWatch": watching} {
		t.Run(name, func(t *testing.T) { useAwait(t, c) })
	}
}

func useAwait(t *testing.T, c client.Client) {
	const moment = 50 * time.Millisecond
	g, ctx := NewWithT(t), t.Context()
	await := waiters.NewAwait(c, waiter.Options{Timeout: time.Minute}).WithGomega(g)
	briefly := await.With(waiter.Options{Timeout: moment})

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "compat-"}}
	g.Expect(c.Create(ctx, namespace)).To(Succeed())
	labels := map[string]string{"app": "web"}
	meta := metav1.ObjectMeta{Namespace: namespace.Name, Name: "web", Labels: labels}
	settings := &corev1.ConfigMap{ObjectMeta: meta}
	web := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
		},
	}}
	g.Expect(briefly.Object(settings).Until(ctx)).To(MatchError(context.DeadlineExceeded))
	g.Expect(c.Create(ctx, settings)).To(Succeed())
	g.Expect(c.Create(ctx, web)).To(Succeed())
	g.Expect(await.Object(settings).Until(ctx)).To(Succeed())
	g.Expect(briefly.Ready(ctx, settings, web)).To(MatchError(context.DeadlineExceeded))

	// The write comes only after the wait has judged the version before it.
	var seen appsv1.Deployment
	written := false
	await.Deployment(&seen).At(client.ObjectKeyFromObject(web)).Should(ctx, func(attempt Gomega) {
		if !written {
			written = true
			g.Expect(await.Deployment(web).Update(ctx, func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 7 })).To(Succeed())
		}
		attempt.Expect(seen.Spec.MinReadySeconds).To(BeEquivalentTo(7))
	})
	g.Expect(await.Deployment(web).UpdateStatus(ctx, rollOut)).To(Succeed())
	g.Expect(await.Ready(ctx, settings, web)).To(Succeed())
	g.Expect(await.Deployment(web).Stays(ctx, moment, waiters.DeploymentIsReady)).To(Succeed())

	var list appsv1.DeploymentList
	selected := await.DeploymentList(&list, client.InNamespace(namespace.Name), client.MatchingLabels(labels))
	g.Expect(selected.Until(ctx, waiter.Exactly(1), waiters.That(func(g Gomega, d *appsv1.Deployment) {
		g.Expect(d.Status.ReadyReplicas).To(BeEquivalentTo(1))
	}))).To(Succeed())
	selected.ShouldStay(ctx, moment, func(g Gomega) { g.Expect(list.Items).To(HaveLen(1)) })
	g.Expect(selected.Stays(ctx, time.Minute, waiter.None())).To(MatchError(waiter.ErrFailed))
	others := await.DeploymentList(&list, client.InNamespace(namespace.Name), client.MatchingLabels{"app": "db"})
	g.Expect(others.Stays(ctx, moment, waiter.None())).To(Succeed())

	byName := await.DeploymentAt(client.ObjectKeyFromObject(web))
	g.Expect(byName.Patch(ctx, func(d *appsv1.Deployment) error {
		d.Spec.MinReadySeconds = 8
		return nil
	})).To(Succeed())
	byName.ShouldMatch(ctx, HaveField("Spec.MinReadySeconds", BeEquivalentTo(8)))
	// The generated Gomega must hear a matcher's error from this release of Gomega too.
	unevaluable := waiters.That(func(g Gomega, d *appsv1.Deployment) {
		g.Expect(d).To(WithTransform(strings.ToLower, BeEmpty()), "expected none")
	})
	g.Expect(byName.Stays(ctx, moment, waiter.Not(unevaluable))).To(MatchError(waiter.ErrGap))
	if web.UID != "" { // The search for causes goes by UID, which the fake does not assign.
		g.Expect(c.Create(ctx, &corev1.Event{
			ObjectMeta: meta, Type: "Warning", Reason: "Slow", Message: "still at it",
			InvolvedObject: corev1.ObjectReference{Kind: "Deployment", Namespace: web.Namespace, Name: web.Name, UID: web.UID},
		})).To(Succeed())
		g.Expect(byName.UntilEvent(ctx, waiter.EventLike{Reason: "Slow"})).To(Succeed())
		g.Expect(byName.StaysGone(ctx, moment)).To(MatchError(ContainSubstring("still at it")))
	}

	g.Expect(briefly.Gone(ctx, settings, web)).To(MatchError(context.DeadlineExceeded))
	g.Expect(await.Deployment(web).Delete(ctx, client.GracePeriodSeconds(0))).To(Succeed())
	g.Expect(await.Delete(ctx, settings, web)).To(Succeed())
	g.Expect(c.Get(ctx, client.ObjectKeyFromObject(settings), settings)).To(MatchError(ContainSubstring("not found")))
	g.Expect(selected.Until(ctx, waiter.None())).To(Succeed())
}

func rollOut(d *appsv1.Deployment) {
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
}
