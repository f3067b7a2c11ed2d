// Package migration_test follows the migration guide on a package of hand-written helpers.
package migration_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

// The directive is spliced in so that go generate does not run it from this file.
const replacement = `package helpers

import "github.com/waiter-gen/waiter-gen/runtime/waiter"

` + "//go:generate" + ` go tool waiter-gen --helpers state --kinds Pod,PersistentVolumeClaim=PVC,Database k8s.io/api/core/v1 github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1

// WaitForStateOptions keeps the name that callers know.
type WaitForStateOptions = waiter.Options
`

func TestCallSitesCompileUnchanged(t *testing.T) {
	checkout, user := scratch.Checkout(t), scratch.CopyOf(t, "testdata")
	// The copy takes this module's requirements, and a path from which it may import the sample API.
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join("..", name))
		scratch.Must(t, err)
		scratch.Must(t, os.WriteFile(filepath.Join(user.Path, name), content, 0o644))
	}
	scratch.Must(t, os.CopyFS(filepath.Join(user.Path, "internal", "sampleapi"), os.DirFS("../internal/sampleapi")))
	user.Run(t, "go", "mod", "edit", "-replace", scratch.Module+"="+checkout.Path)
	callSitesPass := func() {
		t.Helper()
		if out := user.Run(t, "go", "test", "-vet=off", "-v", "./helpers"); !strings.Contains(out, "--- PASS: TestCallSites") {
			t.Fatalf("the call sites did not run:\n%s", out)
		}
	}

	callSitesPass()
	scratch.Must(t, os.WriteFile(filepath.Join(user.Path, "helpers", "wait.go"), []byte(replacement), 0o644))
	user.Run(t, "go", "generate", "./helpers")
	callSitesPass()
}
