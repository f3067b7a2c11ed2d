package traffic

import (
	"context"
	"runtime"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// Caller is what the stack says about the code that makes a request. One client often serves both a test
// and its controller, and Ginkgo does not admit to a failure until the spec's deferred calls have run, so
// neither can be told in any other way.
type Caller struct {
	// OnTest says that this is the goroutine of a test, or of a Ginkgo node. InGinkgo says the latter.
	OnTest, InGinkgo bool
	// Panicking says that a deferred call is running because of a panic, which is how a Ginkgo spec fails.
	Panicking bool
	// Reconciling says that a controller's Reconcile is running, even if the test called it.
	Reconciling bool
	// Informer says that the request fills a cache.
	Informer bool
}

// WhoCalls describes the current goroutine, or the one on whose behalf it runs.
func WhoCalls(ctx context.Context) Caller {
	var c Caller
	var callee string
	for _, returnAddress := range source.Callers(ctx) {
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
		case strings.HasSuffix(function, ").Reconcile"), strings.HasSuffix(function, "er.Reconcile"):
			c.Reconciling = true
		case strings.HasPrefix(function, "k8s.io/client-go/tools/cache.(*Reflector)"):
			c.Informer = true
		}
		callee = function
	}
	return c
}
