package traffic

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// Caller is what the stack says about the code that makes a request. One client often serves both a test
// and its controller, and Ginkgo does not admit to a failure until the spec's deferred calls have run, so
// neither can be told in any other way.
type Caller struct {
	// OnTest says that this is the goroutine of a test, or of a Ginkgo node. InGinkgo says the latter.
	OnTest, InGinkgo bool
	// ForTest says that this goroutine was started to run a test's code.
	ForTest bool
	// Panicking says that a deferred call is running because of a panic, which is how a Ginkgo spec fails.
	Panicking bool
	// Reconciling says that a controller's Reconcile is running, even if the test called it.
	Reconciling bool
	// Informer says that the request fills a cache.
	Informer bool
	// NewManager says that controller-runtime is building a manager's client.
	NewManager bool
}

// WhoCalls describes the current goroutine, or the one on whose behalf it runs.
func WhoCalls(ctx context.Context) Caller {
	stack := source.Callers(ctx)
	c := Caller{ForTest: startsInTest(stack)}
	var callee string
	for _, returnAddress := range stack {
		function := runtime.FuncForPC(returnAddress - 1).Name()
		switch {
		case callee == "runtime.gopanic":
			// Gomega ends each failed try of a polled body with a panic, from which it recovers.
			c.Panicking = c.Panicking || !strings.HasPrefix(function, "github.com/onsi/gomega")
		case function == "testing.tRunner":
			c.OnTest = true
		case strings.HasPrefix(function, "github.com/onsi/ginkgo/v2/internal.(*Suite).runNode"):
			c.OnTest = true
			c.InGinkgo = true
		case strings.HasSuffix(function, ").Reconcile"), strings.HasSuffix(function, "er.Reconcile"), strings.Contains(function, ").Reconcile.func"):
			c.Reconciling = true
		case strings.HasPrefix(function, "k8s.io/client-go/tools/cache.(*Reflector)"):
			c.Informer = true
		case function == "sigs.k8s.io/controller-runtime/pkg/cluster.New":
			c.NewManager = true
		}
		callee = function
	}
	return c
}

// launchers start goroutines for others.
var launchers = []string{"runtime.", "sync.", "golang.org/x/sync/", "k8s.io/apimachinery/pkg/util/wait.", "k8s.io/client-go/util/workqueue."}

func startsInTest(stack []uintptr) bool {
	for _, returnAddress := range slices.Backward(stack) {
		function := runtime.FuncForPC(returnAddress - 1)
		name := function.Name()
		if function != nil && !slices.ContainsFunc(launchers, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			file, _ := function.FileLine(returnAddress - 1)
			return strings.HasSuffix(file, "_test.go") || strings.HasPrefix(name, "github.com/stretchr/testify/")
		}
	}
	return false
}
