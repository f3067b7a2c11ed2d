package assertion

import (
	"regexp"
	"strings"
)

// library is the one whose assertion has failed.
type library int

const (
	noLibrary library = iota
	testify
	gomega
)

func libraryOf(function string) library {
	switch {
	case strings.HasPrefix(function, "github.com/onsi/gomega"):
		return gomega
	case strings.HasPrefix(function, "github.com/stretchr/testify/"):
		return testify
	default:
		return noLibrary
	}
}

var (
	// A Gomega message in no known form counts as misuse, which passes nothing.
	gomegaMismatch = regexp.MustCompile(`(?m)^\s*([Ee]xpected\b|Unexpected (error|non-nil))`)
	gomegaMisuse   = regexp.MustCompile(`(?m)^Expected (an? [\w.-]+[.,]\s+[Gg]ot\b|error is nil)|^not to be <nil>$|^Refusing to compare|` +
		`[Mm]atcher (expects|requires|must|needs|cannot|doesn't work|failed with:)|^\w+ (expects|requires|encountered|cannot return|found an invalid)\b|` +
		`^Transform function (expects|failed)|should be valid (JSON|XML|YAML), but it is not|^RegExp match failed to compile|^Unknown comparator|^Failed to compare:|` +
		`could not find (field|method)|missing expected field|panic checking`)

	// testify's complaint is the field "Error" of its message. Values may come before a phrase, but not after.
	testifyMisuse = regexp.MustCompile(`(?m)^\tError: +\t(` +
		`Invalid operation: |Elements should be the same type|Can not compare type|Parameters must be |Arguments must be maps|Both arguments must be pointers|` +
		`Cannot check if nil|Expected value must be slice|Start should be before end|list[AB] is not a list type|[\w ]+ must not be NaN|expected value must have a value|` +
		`(Input|Expected value) \('(?s:.*)'\) (needs to be|is not) valid (json|yaml)\.$|` +
		`.*(could not be applied builtin len\(\)|has an unsupported type [^"]*)$)`)
)

// isMisuse reports whether a message says that an assertion could not be evaluated.
func (l library) isMisuse(message string) bool {
	switch l {
	case gomega:
		return !gomegaMismatch.MatchString(message) || gomegaMisuse.MatchString(message)
	case testify:
		return testifyMisuse.MatchString(message)
	default:
		return false
	}
}
