package e2e

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega/format"
	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func patchOf(e edit) func(set) error {
	return func(obj set) error { e(obj); return nil }
}

func TestPatch(t *testing.T) {
	onEachClient(t, func(t *testing.T, s *suite) {
		obj := &appsv1.StatefulSet{}
		a := s.await.StatefulSet(obj).At(s.key("a"))
		early := startErr(t, func(ctx context.Context) error { return a.Patch(ctx, patchOf(step(2))) })
		early.reports("not found")
		s.create("a", withUID, joinTeam, func(obj set) { obj.Finalizers = []string{"example.com/a", "example.com/b"} })
		early.succeeds()

		must(t, a.Patch(patient(t), func(own set) error {
			own.Labels, own.Finalizers = nil, own.Finalizers[1:]
			wantEqual(t, "the variable's finalizers, meanwhile", len(obj.Finalizers), 2)
			return nil
		}))
		stored := s.get("a")
		wantEqual(t, "what is stored", version(stored)+" "+stored.Labels["team"]+stored.Finalizers[0], "a@2 example.com/b")
		wantEqual(t, "the variable's version", obj.ResourceVersion, stored.ResourceVersion)

		refusal := errors.New("not this one")
		wantError(t, a.Patch(patient(t), func(own set) error { step(3)(own); return refusal }), refusal)
		wantEqual(t, "Gomega dumps the error's fields", strings.Contains(format.Object(a.Patch(patient(t), func(set) error { return refusal }), 0), "{"), false)
		must(t, a.Patch(patient(t), patchOf(step(2))))
		wantEqual(t, "the version, after no change", s.get("a").ResourceVersion, stored.ResourceVersion)
		must(t, a.PatchStatus(patient(t), patchOf(ready)))
		wantEqual(t, "the ready replicas", s.get("a").Status.ReadyReplicas, 1)

		var writers sync.WaitGroup
		for range 5 {
			writers.Go(func() {
				if err := s.await.StatefulSetAt(s.key("a")).Patch(patient(t), func(own set) error {
					n, err := strconv.Atoi(stepOf(own))
					step(n + 1)(own)
					return err
				}); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		wantEqual(t, "the count, after conflicts", stepOf(s.get("a")), "7")
	})
}

func TestPatchKeepsWhatTheGoTypeLacks(t *testing.T) {
	t.Parallel()
	c := newCustom(t, newPlane)
	c.install()
	c.create("a")
	c.patch(c.objects, "a", `{"spec": {"novel": 1, "template": {"spec": {"containers": [
		{"name": "first", "novel": 2}, {"name": "second", "image": "old", "novel": 3}, {"name": "third", "novel": 4}]}}}}`)
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(c.version, &appsv1.StatefulSet{}, &appsv1.StatefulSetList{})
	metav1.AddToGroupVersion(scheme, c.version)
	client, err := ctrlclient.New(newPlane.Config(), ctrlclient.Options{Scheme: scheme})
	must(t, err)
	a := newAwait(client).StatefulSetAt(ctrlclient.ObjectKey{Namespace: c.namespace, Name: "a"})

	must(t, a.Patch(patient(t), patchOf(func(obj set) {
		pod := &obj.Spec.Template.Spec
		pod.Containers = append(pod.Containers[1:], corev1.Container{Name: "fourth"})
		pod.Containers[0].Image = "new"
	})))
	stored, err := c.objects.Get(t.Context(), "a", metav1.GetOptions{})
	must(t, err)
	novel, _, _ := unstructured.NestedInt64(stored.Object, "spec", "novel")
	wantEqual(t, "the field beside the list", novel, 1)
	containers, _, _ := unstructured.NestedSlice(stored.Object, "spec", "template", "spec", "containers")
	encoded, err := json.Marshal(containers)
	must(t, err)
	wantEqual(t, "the list", string(encoded), `[{"image":"new","name":"second","novel":3},{"name":"third","novel":4},{"name":"fourth","resources":{}}]`)
	wantText(t, a.PatchStatus(patient(t), patchOf(ready)), "may have no status subresource")
}

// startWebhook has the server ask a webhook about updates and deletions in the store's namespace. The webhook
// refuses with the code that it returns, is down if that is negative, and allows if it is zero.
func startWebhook(t *testing.T, s *store) *atomic.Int32 {
	code := new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		code := code.Load()
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || code < 0 {
			panic(http.ErrAbortHandler)
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: code == 0, Result: &metav1.Status{Code: code, Message: "it is protected"}}
		_ = json.NewEncoder(w).Encode(review) // It fails only if the server has left.
	}))
	server.Config.ErrorLog, server.TLS = log.New(io.Discard, "", 0), &tls.Config{MinVersion: tls.VersionTLS12}
	server.StartTLS()
	t.Cleanup(server.Close)
	webhooks := newPlane.admin.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	must(t, errOf(webhooks.Create(t.Context(), &admissionregistrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace},
		Webhooks: []admissionregistrationv1.ValidatingWebhook{{
			Name: "guard.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionregistrationv1.SideEffectClassNone),
			ClientConfig:      admissionregistrationv1.WebhookClientConfig{URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Update, admissionregistrationv1.Delete},
				Rule:       admissionregistrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{setResource.Resource}},
			}},
		}},
	}, metav1.CreateOptions{})))
	code.Store(http.StatusForbidden)
	eventually(t, func() error {
		if s.writer.Delete(t.Context(), "a", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}) == nil {
			return errors.New("the server does not ask the webhook yet")
		}
		return nil
	})
	return code
}

func TestWritesAndAWebhook(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	await := newAwait(newClient(t, newPlane))
	a := await.StatefulSet(s.create("a"))
	code := startWebhook(t, s)
	wantText(t, a.Patch(patient(t), patchOf(step(2))), "it is protected")

	code.Store(-1)
	wantError(t, a.With(briefly).Patch(t.Context(), patchOf(step(2))), context.DeadlineExceeded, "attempts; the last:", "failed calling webhook")
	attempts := 0
	must(t, a.Patch(patient(t), patchOf(func(obj set) {
		if attempts++; attempts == 3 {
			code.Store(0)
		}
		step(2)(obj)
	})))
	wantEqual(t, "the step", stepOf(s.get("a")), "2")

	for _, refusal := range []int32{http.StatusConflict, http.StatusNotFound} {
		code.Store(refusal)
		for _, handle := range []waiter.ObjectHandle[set]{a.ObjectHandle, await.StatefulSetAt(ctrlclient.ObjectKey{Namespace: s.namespace, Name: "a"}).ObjectHandle} {
			wantText(t, handle.Delete(patient(t), &metav1.DeleteOptions{}), "it is protected")
		}
	}
}
