package vet

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/waiter-gen/waiter-gen/analysis/checks"
	fixed "github.com/waiter-gen/waiter-gen/test/vet/testdata/fixed"
	wrong "github.com/waiter-gen/waiter-gen/test/vet/testdata/wrong"
)

// A wait that is to pass has long. One that is to time out has enough for several tries.
const long, short = time.Minute, 200 * time.Millisecond

// scene is a namespace of its own, and a ConfigMap that is not yet created in it.
type scene struct {
	*testing.T
	admin client.WithWatch
	// client is the one that the wait uses.
	client    client.Client
	configMap *corev1.ConfigMap
}

// Each proof shows that a wait which the check reports gives the wrong result, and that its fix, if any, gives the right one.
var proofs = map[string]func(s *scene, wrong, fixed func(wrong.Suite)){
	"anyerror": func(s *scene, wrong, fixed func(wrong.Suite)) {
		s.create()
		config, err := plane.AddUser("nobody")
		require.NoError(s, err)
		s.client, err = client.New(config, client.Options{})
		require.NoError(s, err)
		s.passes(wrong)
		s.fails(fixed, short, "Timed out")

		s.client = s.admin
		require.NoError(s, s.admin.Delete(s.Context(), s.configMap))
		s.passes(fixed)
	},
	"awaitalias": func(s *scene, wrong, _ func(wrong.Suite)) {
		s.create()
		s.passes(wrong)
		require.Empty(s, s.stored().Data)
	},
	"cannotfail": func(s *scene, wrong, _ func(wrong.Suite)) {
		s.passes(wrong)
		require.NotEmpty(s, s.stored().UID, "the server accepted what the wait says it refused")
	},
	"droppedwait": func(s *scene, wrong, fixed func(wrong.Suite)) {
		s.create()
		require.Empty(s, s.failures(wrong, short))
		s.fails(fixed, short, "ConfigMap")
		s.finish()
		s.passes(fixed)
	},
	"emptylist": func(s *scene, wrong, _ func(wrong.Suite)) {
		s.passes(wrong)
		s.create()
		s.fails(wrong, short, "state")
	},
	"nanoseconds": func(s *scene, wrong, _ func(wrong.Suite)) {
		s.create()
		s.finish()
		s.fails(wrong, long, "deadline exceeded")
	},
	"noread": func(s *scene, wrong, _ func(wrong.Suite)) {
		s.create()
		s.finish()
		s.fails(wrong, short, "Timed out")
	},
	"outerassert": func(s *scene, wrong, fixed func(wrong.Suite)) {
		s.createAfterFirstRead()
		s.fails(wrong, long, "not found")

		require.NoError(s, s.admin.Delete(s.Context(), s.configMap))
		s.createAfterFirstRead()
		s.passes(fixed)
	},
	"staleupdate": func(s *scene, wrong, _ func(wrong.Suite)) {
		s.create()
		s.finish()
		s.fails(wrong, short, "the object has been modified")
	},
}

func TestWhatIsReportedIsWrong(t *testing.T) {
	admin, err := client.NewWithWatch(plane.Config(), client.Options{})
	require.NoError(t, err)
	for _, check := range checks.All() {
		require.NotEmpty(t, wrong.Waits[check.Name], check.Name)
		for i, wait := range wrong.Waits[check.Name] {
			t.Run(check.Name, func(t *testing.T) {
				namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: check.Name + "-"}}
				require.NoError(t, admin.Create(t.Context(), namespace))
				configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "work"}}
				proofs[check.Name](&scene{T: t, admin: admin, client: admin, configMap: configMap}, wait, fixed.Waits[check.Name][i])
			})
		}
	}
}

func (s *scene) create() { require.NoError(s, s.admin.Create(s.Context(), s.configMap)) }

func (s *scene) createAfterFirstRead() {
	create := sync.OnceValue(func() error { return s.admin.Create(s.Context(), s.configMap.DeepCopy()) })
	s.client = interceptor.NewClient(s.admin, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			read := c.Get(ctx, key, obj)
			if err := create(); err != nil {
				s.Error(err)
			}
			return read
		},
	})
}

// finish changes the ConfigMap on the server, as a controller would. The test's copy stays as it was.
func (s *scene) finish() {
	done := s.stored()
	done.Data = map[string]string{"state": "done"}
	require.NoError(s, s.admin.Update(s.Context(), done))
}

func (s *scene) stored() *corev1.ConfigMap {
	stored := &corev1.ConfigMap{}
	require.NoError(s, s.admin.Get(s.Context(), client.ObjectKeyFromObject(s.configMap), stored))
	return stored
}

func (s *scene) passes(wait func(wrong.Suite)) {
	s.Helper()
	require.Empty(s, s.failures(wait, long))
}

func (s *scene) fails(wait func(wrong.Suite), timeout time.Duration, saying string) {
	s.Helper()
	failures := s.failures(wait, timeout)
	require.NotEmpty(s, failures)
	require.Contains(s, failures, saying)
}

// failures runs a wait, and returns what it told its test, whether through t, g or the global Gomega.
func (s *scene) failures(wait func(wrong.Suite), timeout time.Duration) string {
	heard := &listener{TB: s.T}
	gomega.RegisterTestingT(heard)
	wait(wrong.Suite{Ctx: s.Context(), T: heard, G: gomega.NewWithT(heard), Client: s.client, Map: s.configMap.DeepCopy(), Timeout: timeout})
	return heard.String()
}

// listener is a test that only notes its failures.
type listener struct {
	testing.TB
	strings.Builder
}

func (l *listener) Errorf(format string, args ...any) { fmt.Fprintf(l, format, args...) }
func (l *listener) Fatalf(format string, args ...any) { fmt.Fprintf(l, format, args...) }
func (l *listener) Fatal(args ...any)                 { fmt.Fprint(l, args...) }
func (*listener) FailNow()                            {}
