package journal

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/runtime/serializer/cbor"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/diagnose"
	"github.com/waiter-gen/waiter-gen/runtime/journal"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

func newProxiedScene(t *testing.T) (*scene, *faultproxy.Proxy) {
	proxy, err := faultproxy.Start(plane.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return newSceneOn(t, proxy.Config(), journal.Options{}), proxy
}

// savedFiles returns the content of every file below dir, by its path from there.
func savedFiles(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[strings.TrimPrefix(path, dir+"/")] = string(content)
		return err
	}))
	return files
}

func TestPassingTestAsksAndPrintsNothing(t *testing.T) {
	t.Parallel()
	s, proxy := newProxiedScene(t)
	s.createOrders(1)
	s.pollObject(&dbv1.Database{}, "orders")
	require.Empty(t, s.doomed.end())
	require.Len(t, proxy.Requests(faultproxy.Get, faultproxy.List, faultproxy.Watch, faultproxy.Write), 1+turns)
}

func TestSavedFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newScene(t, journal.Options{Dir: dir})
	s.startOperator(plane.Config(), noFault)
	s.createOrders(2)
	s.untilObserved(1)
	s.fail().has(`saved: +` + regexp.QuoteMeta(dir) + `/TestSavedFiles/$`)

	files := savedFiles(t, dir+"/TestSavedFiles")
	require.Contains(t, files["account.txt"], "creates StatefulSet orders")
	require.Contains(t, files["timeline.html"], "Available=False")
	var db dbv1.Database
	s.must(yaml.UnmarshalStrict([]byte(files["Database.yaml"]), &db))
	require.Equal(t, "0 of 2 are up", db.Status.Conditions[0].Message)
	require.Contains(t, files["StatefulSet.yaml"], "replicas: 2")
}

func TestNothingSecret(t *testing.T) {
	t.Parallel()
	for _, contentType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		t.Run(contentType, func(t *testing.T) {
			t.Parallel()
			dir, cfg := t.TempDir(), plane.Config()
			cfg.ContentType = contentType
			cfg.BearerToken = "bearer-0f-the-test" // The client's certificate is what counts.
			s := newSceneOn(t, cfg, journal.Options{Dir: dir})
			ctx, secrets := s.Context(), s.clientset.CoreV1().Secrets(s.namespace)
			values := []string{"created-hunter2", "patched-hunter2", "listed-hunter2", "applied-hunter2", "refused-hunter2", `qu"oted-hunter2`, "pw9", cfg.BearerToken}
			ignore := func(_ any, _ error) {}
			check := func(_ any, err error) { s.must(err) }

			created := &corev1.Secret{ObjectMeta: s.meta("login"), StringData: map[string]string{"password": values[0], "quoted": values[5], "short": values[6]}}
			created.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData":{"short":"pw9"}}`}
			check(secrets.Create(ctx, created, metav1.CreateOptions{}))
			check(secrets.Patch(ctx, "login", types.MergePatchType, []byte(`{"stringData": {"password": "patched-hunter2"}}`), metav1.PatchOptions{}))
			check(secrets.Patch(ctx, "login", types.JSONPatchType, []byte(`[{"op": "add", "path": "/stringData", "value": {"password": "listed-hunter2"}}]`), metav1.PatchOptions{}))
			check(secrets.Apply(ctx, corev1apply.Secret("login", s.namespace).WithData(map[string][]byte{"password": []byte(values[3])}), metav1.ApplyOptions{FieldManager: "test", Force: true}))
			// The server's complaint about this one quotes the whole Secret.
			ignore(secrets.Patch(ctx, "login", types.MergePatchType, []byte(`{"data": {"password": "refused-hunter2"}}`), metav1.PatchOptions{}))

			s.must(s.client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: s.meta("robot")}))
			token, err := s.clientset.CoreV1().ServiceAccounts(s.namespace).CreateToken(ctx, "robot", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
			s.must(err)
			check(s.clientset.AuthenticationV1().TokenReviews().Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token.Status.Token}}, metav1.CreateOptions{}))
			values = append(values, token.Status.Token)

			// Other objects repeat them: in an annotation, in a status, in an Event, and in a refusal.
			repeated := strings.ReplaceAll(strings.Join(values, " "), "pw9", "")
			db := &dbv1.Database{ObjectMeta: s.meta("orders")}
			db.Annotations = map[string]string{"copy": repeated, "encoded": base64.StdEncoding.EncodeToString([]byte(values[0]))}
			s.must(s.client.Create(ctx, db))
			s.must(s.client.Status().Patch(ctx, db, mergePatch(`{"status": {"conditions": [{"type": "Available", "status": "False", "message": %q}]}}`, repeated)))
			s.must(s.backstage.Create(ctx, &corev1.Event{
				ObjectMeta: s.meta("leak"), InvolvedObject: corev1.ObjectReference{Kind: "Database", Namespace: s.namespace, Name: "orders", UID: db.UID},
				Type: corev1.EventTypeWarning, Reason: "Leak", Message: repeated,
			}))
			require.Error(t, s.client.Patch(ctx, db, mergePatch(`{"metadata": {"labels": {"copy": %q}}}`, values[5])))
			s.poll(func(ctx context.Context) error {
				return errors.Join(s.client.Get(ctx, s.key("login"), &corev1.Secret{}), s.client.List(ctx, &corev1.SecretList{}, client.InNamespace(s.namespace)))
			})

			report := s.fail()
			report.has(`Secret login: data.password \(hidden-\d+\) → \(hidden-\d+\)`)
			report.has(`patch Secret login: Invalid.*the message is hidden`)
			report.has(`Warning Leak on Database orders: \(hidden\)`)
			files := savedFiles(t, dir)
			require.GreaterOrEqual(t, len(files), 4)
			files["the log"] = report.text
			for name, content := range files {
				require.NotContains(t, content, "hunter2", name)
				for _, value := range values {
					require.NotContains(t, content, value[:min(len(value), 40)], name)
					require.NotContains(t, content, base64.StdEncoding.EncodeToString([]byte(value)), name)
				}
			}
		})
	}
}

// The Secret has not passed through the journal, so its value cannot be looked for.
func TestObjectsThatOnlyTheJournalRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newScene(t, journal.Options{Dir: dir})
	db := &dbv1.Database{ObjectMeta: s.meta("orders")}
	db.Annotations = map[string]string{"owner": "the shop's team"}
	s.must(s.client.Create(s.Context(), db))
	s.must(s.backstage.Patch(s.Context(), db, mergePatch(`{"metadata": {"annotations": {"copy": "hunter2"}}}`)))
	members, settings := newStatefulSet(s.namespace, "orders", 1), &corev1.ConfigMap{ObjectMeta: s.meta("orders"), Data: map[string]string{"password": "hunter2"}}
	members.Spec.Template.Annotations = map[string]string{"copy": "hunter2"}
	members.Spec.Template.Spec.Containers[0].Args = []string{"--password=hunter2"}
	members.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: "hunter2"}}
	for _, child := range []client.Object{members, settings} {
		s.must(controllerutil.SetControllerReference(db, child, scheme))
		s.must(s.backstage.Create(s.Context(), child))
	}
	report := s.fail()
	report.has(`backstage +Database orders: metadata.annotations.copy=\(hidden-\d\)$`)
	files := savedFiles(t, dir)
	require.Contains(t, files[t.Name()+"/StatefulSet.yaml"], "name: PASSWORD")
	for name, content := range files {
		require.NotContains(t, content, "hunter2", name)
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newScene(t, journal.Options{Dir: dir})
	s.createOrders(1)
	s.must(s.client.Status().Patch(s.Context(), &dbv1.Database{ObjectMeta: s.meta("orders")},
		mergePatch(`{"status": {"conditions": [{"type": "A\u001b[2J", "status": "False", "reason": "<script>alert(1)</script>", "message": "x\n  saved: %%s"}]}}`)))
	s.pollObject(&dbv1.Database{}, "orders")
	report := s.fail()
	report.has(regexp.QuoteMeta(`A\x1b[2J=False (<script>alert(1)</script>: x\n  saved: %s)`))
	for name, content := range savedFiles(t, dir) {
		require.NotContains(t, content, "\x1b", name)
		require.False(t, strings.HasSuffix(name, ".html") && strings.Contains(content, "<script>alert"))
	}
}

var timings = regexp.MustCompile(`[+~]\d+\.\d+s|[\d.]+m?s\b`)

func TestEncodingsGiveTheSameReport(t *testing.T) {
	t.Parallel()
	reports := map[string]string{}
	for _, contentType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf, runtime.ContentTypeCBOR} {
		s := newScene(t, journal.Options{})
		cfg := plane.Config()
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(req *http.Request) (*http.Response, error) {
				resp, err := next.RoundTrip(req)
				if err == nil && !strings.Contains(req.URL.RawQuery, "limit") {
					require.Equal(t, contentType, resp.Header.Get("Content-Type"))
				}
				return resp, err
			})
		})
		cfg = s.journal.ForTest(cfg)
		cfg.APIPath, cfg.GroupVersion = "/apis", &appsv1.SchemeGroupVersion
		cfg.NegotiatedSerializer = serializer.NewCodecFactory(clientgoscheme.Scheme, serializer.WithSerializer(cbor.NewSerializerInfo)).WithoutConversion()
		c, err := rest.RESTClientFor(cfg)
		s.must(err)
		info, _ := runtime.SerializerInfoForMediaType(cfg.NegotiatedSerializer.SupportedMediaTypes(), contentType)
		do := func(verb, path string, obj *appsv1.StatefulSet) error {
			request := c.Verb(verb).Namespace(s.namespace).Resource("statefulsets").Suffix(path).SetHeader("Accept", contentType)
			if obj != nil {
				body, err := runtime.Encode(cfg.NegotiatedSerializer.EncoderForVersion(info.Serializer, appsv1.SchemeGroupVersion), obj)
				s.must(err)
				request = request.SetHeader("Content-Type", contentType).Body(body)
			}
			_, err := request.DoRaw(s.Context())
			return err
		}
		members := newStatefulSet(s.namespace, "orders", 2)
		s.must(do(http.MethodPost, "", members))
		members.Spec.Template.Spec.Containers[0].Image = "example.com/db:18"
		s.must(do(http.MethodPut, "orders", members))
		members.Status = appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: 2, ReadyReplicas: 1}
		s.must(do(http.MethodPut, "orders/status", members))
		invalid := newStatefulSet(s.namespace, "invalid", -1)
		require.Error(t, do(http.MethodPost, "", invalid))
		s.poll(func(context.Context) error {
			return errors.Join(do(http.MethodGet, "", nil), do(http.MethodGet, "invalid", nil))
		})

		report := s.fail()
		report.has(`orders: the status is stale \(generation 2, observed 1\)`)
		report.has(`create StatefulSet invalid: spec.replicas: Invalid value: -1: must be greater than or equal to 0`)
		report.has(`spec.template.spec.containers\[db\].image example.com/db:17 → example.com/db:18`)
		reports[contentType] = timings.ReplaceAllString(report.text, "")
	}
	require.Equal(t, reports[runtime.ContentTypeJSON], reports[runtime.ContentTypeProtobuf])
	require.Equal(t, reports[runtime.ContentTypeJSON], reports[runtime.ContentTypeCBOR])
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestWaitersOwnWaits(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.must(s.client.Create(s.Context(), newStatefulSet(s.namespace, "orders", 1)))
	options := briefly
	options.Diagnose = diagnose.RootCauses(s.clientset, diagnose.Options{})
	_, err := waiter.WaitForObjectState(s.Context(), s.clientset.AppsV1().StatefulSets(s.namespace), "orders", options,
		func(*appsv1.StatefulSet) (bool, error) {
			return false, s.backstage.Status().Patch(s.Context(), &appsv1.StatefulSet{ObjectMeta: s.meta("orders")}, mergePatch(`{"status": {"replicas": 1}}`))
		})
	require.Error(t, err)
	report := s.fail()
	report.leadsWith(`polled: +StatefulSet shop/orders, watched for \S+: .*replicas=1`)
	report.lacks(`Pod list|Event list`)
}

func TestAWatchTellsTheMomentOfFailure(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	_, err := waiter.WaitForObjectReady[*appsv1.StatefulSet](s.Context(), s.clientset.AppsV1().StatefulSets(s.namespace), "orders", waiter.Options{Timeout: 3 * time.Second})
	require.Error(t, err)
	s.fail().lacks(`failure between \+[01]\.`)
}

func TestLeasesAreLeftOut(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	s.must(s.clientFor("operator").Create(s.Context(), &coordinationv1.Lease{ObjectMeta: s.meta("leader")}))
	s.createOrders(1)
	s.fail().lacks(`Lease`)
}

func TestEarlierTestsAreLeftOut(t *testing.T) {
	t.Parallel()
	s := newScene(t, journal.Options{})
	operator := s.clientFor("operator")
	old := newNamespace(t, s.backstage)
	s.must(s.client.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: old, Name: "leftover"}}))
	require.Error(t, operator.Create(s.Context(), newStatefulSet(old, "leftover", -1)))
	s.createOrders(2)
	require.Empty(t, s.doomed.end())

	s.journal.ReportOnFailure(s.doomed)
	require.Error(t, operator.Create(s.Context(), newStatefulSet(old, "leftover", -1)))
	s.scaleOrders(3)
	report := s.fail()
	report.lacks(`leftover|creates Database`)
	report.has(`test +Database orders: spec.members 2 → 3`) // The earlier test has left the version to compare with.
	report.has(`left out: 1 request outside this test's namespaces, 1 of them refused`)
}

func TestBrokenServerCostsOneLine(t *testing.T) {
	t.Parallel()
	answer := func(content string, length int) faultproxy.Fault {
		return func(_ context.Context, w http.ResponseWriter, _ faultproxy.Request) bool {
			w.Header().Set("Content-Type", runtime.ContentTypeJSON)
			if length > 0 {
				w.Header().Set("Content-Length", "1000")
			}
			_, _ = io.WriteString(w, content)
			return false
		}
	}
	for name, c := range map[string]struct {
		fault faultproxy.Fault
		line  string
	}{
		"a body that does not decode": {answer(`<html>`, 0), `the answer does not decode`},
		"a body of the wrong shape":   {answer(`{"kind": "Pod", "metadata": 1, "status": {"conditions": [7]}, "items": 3}`, 0), `ConfigMap shop/settings|Pod shop/settings`},
		"a cut connection":            {answer(`{"kind": "Conf`, 1000), `the answer broke off: unexpected EOF`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, proxy := newProxiedScene(t)
			s.createOrders(1)
			proxy.Inject(faultproxy.Rule{Verbs: []faultproxy.Verb{faultproxy.Get}, Resource: "configmaps", Fault: c.fault})
			s.pollObject(&corev1.ConfigMap{}, "settings")
			report := s.fail()
			report.hasOnce(c.line)
			report.has(`creates Database orders`)
		})
	}
	t.Run("a server that has gone", func(t *testing.T) {
		t.Parallel()
		s, proxy := newProxiedScene(t)
		s.createOrders(1)
		s.pollObject(&dbv1.Database{}, "orders")
		proxy.Refuse()
		report := s.fail()
		report.hasOnce(`unread: +Events and children \(.*connection refused\)|connection refused`)
		report.has(`polled: +Database shop/orders`)
	})
	t.Run("a server that never answers", func(t *testing.T) {
		t.Parallel()
		s, proxy := newProxiedScene(t)
		s.createOrders(1)
		proxy.Inject(faultproxy.Rule{Verbs: []faultproxy.Verb{faultproxy.List, faultproxy.Discovery}, Fault: faultproxy.Stall()})
		s.fail().hasOnce(`unread: +Events and children \(no answer in time\)$`)
	})
}
