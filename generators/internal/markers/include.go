package markers

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/internal/spelling"
)

const includeExample = "write it like +waiter:include:package=k8s.io/api/core/v1,kinds={Pod,Service}"

// Include is a +waiter:include.
type Include struct {
	Package rule.Word
	// Kinds is empty if the marker takes them all.
	Kinds []IncludedKind
}

// IncludedKind is one entry of kinds=. Rename is empty unless it is written Kind=Name.
type IncludedKind struct {
	Kind, Rename rule.Word
}

// IsInclude reports whether a comment line is meant as a +waiter:include, even if it is misspelt.
func IsInclude(line string) bool {
	return IsOurs(line) && spelling.Distance(markerName.FindString(line), includeMarker) <= 4
}

func parseInclude(s *rule.Scanner) (Marker, *rule.Error) {
	if !s.Accept(":") {
		return Marker{}, s.Unexpected(`":"`)
	}
	include := &Include{}
	err := s.Pairs([]string{"package", "kinds"}, func(key string) (err *rule.Error) {
		if key == "package" {
			include.Package, err = parseImportPath(s)
		} else {
			include.Kinds, err = parseIncludedKinds(s)
		}
		return err
	})
	switch {
	case err != nil:
		return Marker{}, err
	case include.Package.Text == "":
		return Marker{}, &rule.Error{Cause: "include has no package", Remedy: includeExample}
	}
	return Marker{Include: include}, nil
}

// reservedPatterns look like import paths, but stand for many packages.
var reservedPatterns = []string{"all", "cmd", "main", "std", "tool", "work"}

func parseImportPath(s *rule.Scanner) (rule.Word, *rule.Error) {
	path, err := s.Word("an import path")
	if err == nil && (module.CheckImportPath(path.Text) != nil || strings.Contains(path.Text, "...") || slices.Contains(reservedPatterns, path.Text)) {
		err = &rule.Error{
			Offset: path.Offset, Cause: fmt.Sprintf("%q is not the import path of one package", path.Text),
			Remedy: "write one like k8s.io/api/core/v1; a directory or a pattern goes on the command line",
		}
	}
	return path, err
}

// parseIncludedKinds reads {Kind,Kind=Name} or a lone entry.
func parseIncludedKinds(s *rule.Scanner) ([]IncludedKind, *rule.Error) {
	var kinds []IncludedKind
	braced := s.Accept("{")
	for more := true; more; more = braced && s.Accept(",") {
		var entry IncludedKind
		var err *rule.Error
		if entry.Kind, err = parseName(s, "a kind"); err == nil && s.Accept("=") {
			entry.Rename, err = parseName(s, "a name")
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(kinds, func(earlier IncludedKind) bool { return earlier.Kind.Text == entry.Kind.Text }) {
			return nil, &rule.Error{Offset: entry.Kind.Offset, Cause: fmt.Sprintf("kind %q is given twice", entry.Kind.Text), Remedy: "keep one"}
		}
		kinds = append(kinds, entry)
	}
	if braced && !s.Accept("}") {
		return nil, s.Unexpected(`"," or "}"`)
	}
	return kinds, nil
}

func parseName(s *rule.Scanner, expected string) (rule.Word, *rule.Error) {
	name, err := s.Word(expected)
	if err == nil && (!token.IsIdentifier(name.Text) || !token.IsExported(name.Text)) {
		err = &rule.Error{Offset: name.Offset, Cause: fmt.Sprintf("expected %s, found %q", expected, name.Text), Remedy: "use letters and digits, starting with a capital"}
	}
	return name, err
}
