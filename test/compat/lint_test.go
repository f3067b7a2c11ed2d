package compat_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

// golangci-lint shares its cache between checkouts. It then looks for a finding's directive
// in the checkout that was linted first, which may have changed or gone.
func TestLintExceptionsAreInTheConfiguration(t *testing.T) {
	directive := regexp.MustCompile(`//\s*nolint\b`)
	checkout, read := scratch.Checkout(t), 0
	for _, name := range checkout.Files(t) {
		if filepath.Ext(name) != ".go" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(checkout.Path, name))
		scratch.Must(t, err)
		read++
		for i, line := range strings.Split(string(content), "\n") {
			if directive.MatchString(line) {
				t.Errorf("%s:%d: this directive can fail in a second checkout; make it a rule in .golangci.yml", name, i+1)
			}
		}
	}
	if read == 0 {
		t.Fatal("found no Go files")
	}
}
