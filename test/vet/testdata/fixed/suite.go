// Package waits has waits that the tests run. The directory "wrong" has them as written, and "fixed" after the
// suggested fixes, as go test -update leaves them.
package waits

import (
	"context"
	"testing"
	"time"

	_ "github.com/onsi/ginkgo/v2" // In a Ginkgo suite, a fix may use the global Expect.
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// Suite is what a wait works with. It is an alias, so that both directories have the same type.
type Suite = struct {
	Ctx     context.Context
	T       testing.TB
	G       gomega.Gomega
	Client  client.Client
	Map     *corev1.ConfigMap
	Timeout time.Duration
}

const tick = 5 * time.Millisecond

func awaitOf(s Suite) *waiters.Await {
	return waiters.NewAwait(s.Client, waiter.Options{Timeout: s.Timeout})
}

func keyOf(s Suite) client.ObjectKey { return client.ObjectKeyFromObject(s.Map) }

func isDone(m *corev1.ConfigMap) (bool, error) { return m.Data["state"] == "done", nil }

// Waits has the waits that each check reports.
var Waits = map[string][]func(Suite){
	"anyerror":    {goneByMatcher, goneByComparison, goneByAssertion},
	"awaitalias":  {copiesFromTheVariable},
	"cannotfail":  {isRefused},
	"droppedwait": {droppedInGinkgo, droppedWithGomega, droppedWithTestify, droppedWithTesting},
	"emptylist":   {allAreDone},
	"nanoseconds": {doneWithinFive},
	"noread":      {pollsValue, pollsVariable},
	"outerassert": {assertsGlobally, assertsOnOuterG, assertsOnOuterT},
	"staleupdate": {retriesUpdate},
}

func droppedWithTesting(s Suite) {
	t := s.T
	t.Helper()
	if _, err := waiters.WaitForConfigMapState(s.Ctx, waiters.ConfigMapClient(s.Client, s.Map.Namespace), s.Map.Name, waiter.Options{Timeout: s.Timeout}, isDone); err != nil {
		t.Fatal(err)
	}
}
