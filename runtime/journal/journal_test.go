package journal_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
)

// These tests need no API server. Those that do are in the test module.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fakeTest struct {
	name    string
	failed  bool
	cleanup func()
	log     string
}

func (t *fakeTest) Cleanup(f func())                { t.cleanup = f }
func (t *fakeTest) Failed() bool                    { return t.failed }
func (t *fakeTest) Helper()                         {}
func (t *fakeTest) Logf(format string, args ...any) { t.log += fmt.Sprintf(format, args...) }
func (t *fakeTest) Name() string                    { return t.name }

func (t *fakeTest) fail() string {
	t.failed = true
	t.cleanup()
	return t.log
}

func start(name string, options journal.Options, namespaces ...string) (*journal.Journal, *fakeTest) {
	j, test := journal.New(options), &fakeTest{name: name}
	j.ReportOnFailure(test, namespaces...)
	return j, test
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// answering returns a config whose transport answers by itself.
func answering(code int, body func(*http.Request) io.Reader) *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1", Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(body(req))}, nil
	})}
}

func saying(body string) func(*http.Request) io.Reader {
	return func(*http.Request) io.Reader { return strings.NewReader(body) }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func send(config *rest.Config, method, path, body string) {
	resp, err := must(rest.TransportFor(config)).RoundTrip(must(http.NewRequest(method, config.Host+path, strings.NewReader(body))))
	must(0, err)
	must(io.Copy(io.Discard, resp.Body))
	must(0, resp.Body.Close())
}

func contains(t *testing.T, report string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(report, part) {
			t.Errorf("want %q in:\n%s", part, report)
		}
	}
}

const pods = "/api/v1/namespaces/shop/pods"

func TestRequestAnswerAndErrorAreUnchanged(t *testing.T) {
	j, _ := start("test", journal.Options{})
	cut := errors.New("cut")
	req := must(http.NewRequest(http.MethodPost, "http://127.0.0.1"+pods, strings.NewReader("sent")))
	req.Header.Set("Accept", "anything")
	header := req.Header.Clone()
	answer := &http.Response{StatusCode: http.StatusTeapot, Body: io.NopCloser(io.MultiReader(strings.NewReader("answered"), failing{cut}))}
	var failure error
	config := &rest.Config{Host: "http://127.0.0.1", Transport: roundTripper(func(got *http.Request) (*http.Response, error) {
		if failure != nil {
			return nil, failure
		}
		if body := must(io.ReadAll(got.Body)); got != req || string(body) != "sent" || !maps.EqualFunc(got.Header, header, func(a, b []string) bool { return a[0] == b[0] }) {
			t.Errorf("the request has changed: %v, %q", got, body)
		}
		return answer, nil
	})}
	transport := must(rest.TransportFor(j.ForTest(config)))

	resp, err := transport.RoundTrip(req)
	must(0, err)
	defer resp.Body.Close()
	if body, err := io.ReadAll(resp.Body); resp != answer || string(body) != "answered" || !reflect.DeepEqual(err, cut) {
		t.Errorf("the answer has changed: %q, %v", body, err)
	}
	failure = cut
	if resp, err := transport.RoundTrip(req); !reflect.DeepEqual(err, cut) {
		t.Errorf("the error has changed: %v, %v", err, resp.Body.Close())
	}
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func TestConfigIsNotModified(t *testing.T) {
	j, test := start("test", journal.Options{})
	config := answering(http.StatusCreated, saying(`{"kind": "Pod", "metadata": {"name": "a", "namespace": "shop", "uid": "1"}}`))
	wrapped := j.ForTest(config)
	if config.WrapTransport != nil || wrapped == config || j.ForTest(nil) != nil {
		t.Error("the config has changed")
	}
	// A config that is wrapped twice is told once, under the later name.
	send(j.For("kubelet", wrapped), http.MethodPost, pods, "")
	if report := test.fail(); strings.Count(report, "creates") != 1 || !strings.Contains(report, "kubelet  creates Pod a") {
		t.Error(report)
	}
}

func TestStreamsAreNotHeldUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			fmt.Fprintln(w, "first")
			must(0, http.NewResponseController(w).Flush())
			<-r.Context().Done()
			return
		}
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n")
		fmt.Fprint(conn, must(buffered.ReadString('\n')))
	}))
	defer server.Close()
	j, _ := start("test", journal.Options{})
	transport := must(rest.TransportFor(j.ForTest(&rest.Config{Host: server.URL, Transport: server.Client().Transport})))
	for _, path := range []string{"?watch=true", "/a/log?follow=true", "/a/exec?command=sh", "/a/portforward"} {
		req := must(http.NewRequest(http.MethodGet, server.URL+pods+path, nil))
		upgrades := !strings.Contains(path, "true")
		if upgrades {
			req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}}
		}
		resp, err := transport.RoundTrip(req)
		must(0, err)
		if upgrades {
			fmt.Fprintln(resp.Body.(io.Writer), "first")
		}
		if line := must(bufio.NewReader(resp.Body).ReadString('\n')); line != "first\n" {
			t.Errorf("%s: got %q", path, line)
		}
		must(0, resp.Body.Close())
	}
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return len(p), nil }

func TestMemoryIsLimited(t *testing.T) {
	const limit = 64 << 20
	j, test := start("test", journal.Options{})
	before := liveHeap()
	size := int64(0)
	config := answering(http.StatusOK, func(*http.Request) io.Reader { return io.LimitReader(spaces{}, size) })
	send(j.ForTest(answering(http.StatusCreated, saying(`{"kind": "Pod", "metadata": {"name": "first", "namespace": "shop", "uid": "1"}}`))), http.MethodPost, pods, "")
	for i := range 300 {
		size = 200<<10 + int64(i)
		send(j.ForTest(config), http.MethodGet, pods, "")
		send(j.For("operator", config), http.MethodPut, "/api/v1/namespaces/shop/secrets/a", "")
	}
	size = 2 * limit
	send(j.ForTest(config), http.MethodGet, pods, "")
	if used := liveHeap() - before; used > limit {
		t.Errorf("the journal holds %d bytes", used)
	}
	size = 0
	contains(t, test.fail(), "dropped to stay within the limit on memory: writes before +", "and reads before +", "over 8 MB", "test      creates Pod first")
}

func TestPassingTestDecodesNothing(t *testing.T) {
	j, _ := start("test", journal.Options{})
	list := `{"kind": "PodList", "items": [` + strings.Repeat(`{"metadata": {"name": "a"}},`, 1000) + `{}]}`
	config := answering(http.StatusOK, saying(list))
	allocations := func(config *rest.Config) float64 {
		return testing.AllocsPerRun(10, func() { send(config, http.MethodGet, pods, "") })
	}
	if extra := allocations(j.ForTest(config)) - allocations(config); extra > 50 {
		t.Errorf("a list of 1,000 costs %v more allocations", extra)
	}
}

func TestNameCannotLeadOutOfDir(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "a", "artifacts")
	names := []string{"../../escape", "/absolute", `..\..\x`, "..", ".", "", "CON", "a\x00b\n", strings.Repeat("long/", 200), "same", "same"}
	for _, name := range names {
		_, test := start(name, journal.Options{Dir: dir})
		contains(t, test.fail(), "saved:   "+dir+string(filepath.Separator))
	}
	if saved := must(filepath.Glob(filepath.Join(dir, "*", "account.txt"))); len(saved) != len(names) {
		t.Errorf("saved %q", saved)
	}
	if len(must(os.ReadDir(root))) != 1 || len(must(os.ReadDir(filepath.Dir(dir)))) != 1 {
		t.Error("something was saved outside Dir")
	}
}

func TestUnwritableDirLosesNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(file, nil, 0o600))
	j, test := start("test", journal.Options{Dir: filepath.Join(file, "artifacts")})
	send(j.ForTest(answering(http.StatusNotFound, saying(""))), http.MethodGet, pods+"/a", "")
	contains(t, test.fail(), "Pod shop/a, once: not found", "not a directory; set Options.Dir to a directory that can be written")
}

func TestMistakesInSetUpAreSaid(t *testing.T) {
	j, test := start("TestA", journal.Options{})
	j.ReportOnFailure(&fakeTest{name: "TestB"})
	contains(t, test.fail(), "build the test's clients from the config that ForTest returns", "give ReportOnFailure this test's namespaces")
}

func TestParallelTestsShareNoClusterScopedRequests(t *testing.T) {
	j, test := start("TestA", journal.Options{}, "shop-1")
	j.ReportOnFailure(&fakeTest{name: "TestB"}, "shop-12")
	config := j.ForTest(answering(http.StatusNotFound, saying("")))
	send(config, http.MethodGet, "/api/v1/persistentvolumes/shop-1-data", "")
	send(config, http.MethodGet, "/api/v1/persistentvolumes/shop-12-data", "")
	report := test.fail()
	contains(t, report, "PersistentVolume shop-1-data", "left out: 1 request in no namespace")
	if strings.Contains(report, "shop-12") {
		t.Error(report)
	}
}

// Whatever a server answers, there is a report of at most 40 lines.
func TestRandomTraffic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	object := func() string {
		return fmt.Sprintf(`{"kind": %s, "metadata": {"name": %s, "namespace": "shop", "uid": %s, "resourceVersion": "%d", "generation": %d, "deletionTimestamp": %s,
			"ownerReferences": %s, "managedFields": %s}, "spec": %s, "status": %s, "involvedObject": %s, "items": %s}`,
			pick(`"Pod"`, `"Event"`, `"PodList"`, `"Status"`, `"Secret"`, `7`), pick(`"a"`, `"b"`, `null`), pick(`"1"`, `"2"`, `"3"`, `""`), random.IntN(9), random.IntN(3),
			pick(`null`, `null`, `"2020-01-01T00:00:00Z"`), pick(`[]`, `[{"uid": "1"}]`, `3`), pick(`[]`, `[{"manager": "m", "fieldsV1": {"f:spec": {}}}]`, `[1]`),
			pick(`{}`, `{"a": [1]}`, `{"a": [{"name": "x"}, {"b": {}}]}`, `"s"`, `{"replicas": 2}`), pick(`{}`, `[]`, `{"phase": "Up", "conditions": [{"type": "A"}, 1]}`, `{"observedGeneration": 1}`),
			pick(`{"uid": "1"}`, `1`), pick(`[{"metadata": {"uid": "1", "name": "a"}}, 2]`, `null`))
	}
	for range 300 {
		j, test := start("test", journal.Options{Dir: pick("", "", "", t.TempDir())})
		for range random.IntN(80) {
			body := object()
			code := []int{200, 200, 200, 201, 404, 409, 422}[random.IntN(7)]
			send(j.For(pick("test", "test", "operator"), answering(code, saying(body))), pick("GET", "GET", "POST", "PUT", "PATCH", "DELETE"),
				"/api/v1/namespaces/shop/"+pick("pods", "pods", "events", "secrets")+pick("", "/a", "/b", "/a/status", "?watch=true", "?continue=x", "/a/log"), pick("", object()))
		}
		if report := test.fail(); !strings.HasPrefix(report, "What happened") || strings.Count(report, "\n") >= 40 {
			t.Fatal(report)
		}
	}
}

func TestOtherPackagesLinkNoneOfIt(t *testing.T) {
	dependencies := string(must(exec.CommandContext(context.Background(), "go", "list", "-deps", "../waiter", "../report", "../diagnose").Output()))
	for _, name := range []string{"runtime/journal", "internal/traffic", "internal/account"} {
		if strings.Contains(dependencies, name) || !strings.Contains(dependencies, "runtime/waiter") {
			t.Errorf("%s is linked", name)
		}
	}
}

func TestLongPollIsNotDecodedWhole(t *testing.T) {
	const reads, items = 100, 100
	for name, c := range map[string]struct {
		versionAt func(read int) int
		want      string
	}{
		"one change":      {func(read int) int { return 1000 + min(read/7, 1) }, "as read: "},
		"constant change": {func(read int) int { return 1000 + read }, "earlier reads, to save time"},
	} {
		t.Run(name, func(t *testing.T) {
			j, test := start("test", journal.Options{})
			var others strings.Builder
			for i := range items {
				fmt.Fprintf(&others, `, {"metadata": {"name": "%d", "uid": "%[1]d", "resourceVersion": "1"}, "spec": {"nodeName": %q}}`, i, strings.Repeat("n", 2500))
			}
			for read := range reads {
				list := fmt.Sprintf(`{"kind": "PodList", "metadata": {"resourceVersion": "%d"}, "items": [{"metadata": {"name": "a", "uid": "a", "resourceVersion": "%d"}, "spec": {"priority": %[2]d}}%s]}`,
					1000+read, c.versionAt(read), &others)
				send(j.ForTest(answering(http.StatusOK, func(req *http.Request) io.Reader {
					if req.URL.Query().Has("limit") {
						return strings.NewReader(`{}`)
					}
					return strings.NewReader(list)
				})), http.MethodGet, pods, "")
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			report := test.fail()
			runtime.ReadMemStats(&after)
			contains(t, report, "100 times", "101 found", c.want)
			// To decode one item takes more than 20.
			if allocations := after.Mallocs - before.Mallocs; allocations > 15*reads*items {
				t.Errorf("the report took %d allocations", allocations)
			}
		})
	}
}

func TestNoSilenceBeforeThereWasTimeToReact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for wait, want := range map[time.Duration]bool{199 * time.Millisecond: false, 200 * time.Millisecond: true} {
			j, test := start("test", journal.Options{})
			config := answering(http.StatusCreated, saying(`{"kind": "Pod", "metadata": {"name": "a", "namespace": "shop", "uid": "1"}}`))
			j.For("operator", config)
			send(j.ForTest(config), http.MethodPost, pods, "")
			time.Sleep(wait)
			if report := test.fail(); strings.Contains(report, "silence") != want {
				t.Error(report)
			}
		}
	})
}

func TestProtobufOfAKindThatClientGoLacks(t *testing.T) {
	j, test := start("test", journal.Options{})
	item := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "databases.example.com", UID: "1"}}
	const spec = "\x12\x03\x0a\x01x" // Field 2, with a string in it.
	for path, envelope := range map[string]apiruntime.Unknown{
		"/" + item.Name: {TypeMeta: apiruntime.TypeMeta{Kind: "CustomResourceDefinition"}, Raw: append(must(item.Marshal()), spec...)},
		"":              {TypeMeta: apiruntime.TypeMeta{Kind: "CustomResourceDefinitionList"}, Raw: must((&metav1.PartialObjectMetadataList{Items: []metav1.PartialObjectMetadata{item}}).Marshal())},
	} {
		envelope.APIVersion = "apiextensions.k8s.io/v1"
		send(j.ForTest(&rest.Config{Host: "http://127.0.0.1", Transport: roundTripper(func(*http.Request) (*http.Response, error) {
			body := bytes.NewReader(append([]byte("k8s\x00"), must(envelope.Marshal())...))
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {apiruntime.ContentTypeProtobuf}}, Body: io.NopCloser(body)}, nil
		})}), http.MethodGet, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"+path, "")
	}
	contains(t, test.fail(), "CustomResourceDefinition databases.example.com, once: exists; only its metadata is known", "CustomResourceDefinition list, once: 1 found: databases.example.com")
}
