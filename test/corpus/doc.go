// Package corpus runs the generator on public APIs. It is a module of its own to keep them out of the other tests'
// dependencies.
package corpus

// The generated code that the tests compile needs these.
import (
	_ "sigs.k8s.io/controller-runtime/pkg/cache"
	_ "sigs.k8s.io/controller-runtime/pkg/predicate"

	_ "github.com/waiter-gen/waiter-gen/runtime/waiter"
)
