package docs_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

// To the compiler a marker is a comment. make verify runs the generator on these files.
func TestTheGuidesMarkersAreInUse(t *testing.T) {
	root := scratch.Checkout(t).Path
	inUse := read(t, root, "examples/operator/api/v1/database_types.go") + read(t, root, "test/docs/waiters/doc.go")
	markers := regexp.MustCompile(`(?m)^// \+waiter:.*\n`).FindAllString(pages(t)["docs/guide.md"], -1)
	if len(markers) == 0 {
		t.Fatal("found no markers")
	}
	for _, marker := range markers {
		if !strings.Contains(inUse, marker) {
			t.Errorf("no checked-in code is generated from %s", marker)
		}
	}
}
