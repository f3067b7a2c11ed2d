// Package markers recognises and parses the +waiter: comment markers. Package rule parses the terms in when and
// failWhen, and package resolve checks them against Go types.
package markers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/internal/spelling"
)

const (
	skipMarker    = "+waiter:skip"
	stateMarker   = "+waiter:state"
	includeMarker = "+waiter:include"
	example       = "write it like +waiter:state:name=Serving,when={Available},failWhen={Degraded}"
)

// Marker is +waiter:skip, a +waiter:include or a +waiter:state.
type Marker struct {
	Skip    bool
	Include *Include
	Name    rule.Word
	Kinds   []rule.Word // empty unless the marker has kind=
	Rule    rule.Rule
}

var (
	markerName = regexp.MustCompile(`^\+?\s*[\w-]*[:=.]?[\w-]*`)
	// mispunctuated matches a marker that lacks its plus, says waiter-gen for waiter, or has the wrong separator.
	mispunctuated = regexp.MustCompile(`^\+?\s*waiter(-?gen)?[:=.-](skip$|state[:=]|include[:=]package)`)
	keys          = []string{"name", "when", "failWhen", "kind"}
)

// IsOurs reports whether a comment line is meant for waiter-gen. It accepts near misses, so that a misspelt marker is
// reported rather than silently ignored.
func IsOurs(line string) bool {
	if strings.HasPrefix(line, "+waiter:") || mispunctuated.MatchString(line) {
		return true
	}
	tool, rest, _ := strings.Cut(line, ":")
	known := rest == "skip" || strings.HasPrefix(rest, "state:") || strings.HasPrefix(rest, "include:package")
	return strings.HasPrefix(tool, "+") && known && spelling.Distance(tool, "+waiter") <= 2
}

// Parse parses a line for which IsOurs holds.
func Parse(line string) (Marker, *rule.Error) {
	if len(line) > rule.MaxLength {
		return Marker{}, &rule.Error{Cause: fmt.Sprintf("marker is %d bytes long and the limit is %d", len(line), rule.MaxLength), Remedy: "split it into several"}
	}
	name := markerName.FindString(line)
	s := rule.NewScanner(line, len(name), "marker", example)
	switch name {
	case skipMarker:
		if !s.AtEnd() {
			return Marker{}, s.Fail(skipMarker+" takes no arguments", "remove them")
		}
		return Marker{Skip: true}, nil
	case stateMarker:
		if !s.Accept(":") {
			return Marker{}, s.Unexpected(`":"`)
		}
		return parseState(s)
	case includeMarker:
		return parseInclude(rule.NewScanner(line, len(name), "marker", includeExample))
	}
	return Marker{}, &rule.Error{Cause: fmt.Sprintf("unknown marker %q", name), Remedy: spelling.Suggest(name, []string{skipMarker, stateMarker, includeMarker}, "")}
}

func parseState(s *rule.Scanner) (Marker, *rule.Error) {
	var marker Marker
	named := false
	err := s.Pairs(keys, func(key string) (err *rule.Error) {
		switch key {
		case "name":
			named = true
			marker.Name, err = s.Word("a name")
		case "kind":
			marker.Kinds, err = parseKinds(s)
		case "when":
			marker.Rule.When, err = s.Terms()
		case "failWhen":
			marker.Rule.FailWhen, err = s.Terms()
		}
		return err
	})
	switch {
	case err != nil:
		return Marker{}, err
	case !named:
		return Marker{}, &rule.Error{Cause: "state has no name", Remedy: example}
	case !rule.IsStateName(marker.Name.Text):
		return Marker{}, &rule.Error{Offset: marker.Name.Offset, Cause: fmt.Sprintf("state name %q cannot be part of a Go name", marker.Name.Text), Remedy: "use letters and digits, starting with a capital"}
	case len(marker.Rule.When) == 0:
		return Marker{}, &rule.Error{Cause: "state has no when", Remedy: example}
	}
	return marker, nil
}

// parseKinds reads {kind,kind} or a lone kind.
func parseKinds(s *rule.Scanner) ([]rule.Word, *rule.Error) {
	var kinds []rule.Word
	braced := s.Accept("{")
	for more := true; more; more = braced && s.Accept(",") {
		kind, err := s.Word("a kind")
		switch {
		case err != nil:
			return nil, err
		case kind.Text == "":
			return nil, &rule.Error{Offset: kind.Offset, Cause: "kind is empty", Remedy: "name a kind, such as Pod"}
		case slices.ContainsFunc(kinds, func(earlier rule.Word) bool { return earlier.Text == kind.Text }):
			return nil, &rule.Error{Offset: kind.Offset, Cause: fmt.Sprintf("kind %q is given twice", kind.Text), Remedy: "keep one"}
		}
		kinds = append(kinds, kind)
	}
	if braced && !s.Accept("}") {
		return nil, s.Unexpected(`"," or "}"`)
	}
	return kinds, nil
}
