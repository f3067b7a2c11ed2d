package text

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	unsafeInFileName  = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	reservedOnWindows = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)
)

// FileName turns any text, such as a test's name, into one element of a path that is valid on every system.
func FileName(s string) string {
	const limit = 120
	name := unsafeInFileName.ReplaceAllString(s, "-")
	if len(name) > limit {
		// Keep the end, which is where the names of subtests and Ginkgo specs differ.
		name = name[:limit/2] + "-" + name[len(name)-limit/2:]
	}
	name = strings.Trim(name, "-")
	if reservedOnWindows.MatchString(name) {
		name += "_"
	}
	return cmp.Or(name, "unnamed")
}
