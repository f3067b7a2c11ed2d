// Package markers parses the +waiter: comment markers. It knows their syntax, and nothing of Go types.
package markers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
)

// Limits on one marker.
const (
	MaxLength = 4096 // bytes
	MaxTerms  = 64   // in when, and in failWhen
)

const (
	skipMarker  = "+waiter:skip"
	stateMarker = "+waiter:state"
	example     = "write it like +waiter:state:name=Serving,when={Available},failWhen={Degraded}"
)

// Marker is +waiter:skip or a +waiter:state.
type Marker struct {
	Skip           bool
	Name           Word
	Kind           Word // empty unless the marker has kind=
	When, FailWhen []Term
}

// Word is a piece of a marker, and where it starts.
type Word struct {
	Text   string
	Quoted bool
	Offset int
}

// IsPath reports whether w is a JSON path such as .status.phase.
func (w Word) IsPath() bool {
	return !w.Quoted && strings.HasPrefix(w.Text, ".")
}

// Term is a test of a field if Left is a path, and of a status condition otherwise.
type Term struct {
	Left     Word
	Operator string // empty for "the field is set"; always "=" for a condition
	Right    Word
}

// Error is a mistake at a byte offset in a marker.
type Error struct {
	Offset        int
	Cause, Remedy string
}

var (
	markerName = regexp.MustCompile(`^\+?\s*[\w-]*[:=.]?[\w-]*`)
	// mispunctuated is one of our markers without its plus, with the command's name, or with the wrong separator.
	mispunctuated = regexp.MustCompile(`^\+?\s*waiter(-?gen)?[:=.-](skip$|state[:=])`)
	// dotless is a path without its dot. With a slash it would be a condition type, such as status.example.com/Up.
	dotless       = regexp.MustCompile(`^(metadata|spec|status)\.[^/]*$`)
	conditionType = regexp.MustCompile(`^\w([\w./-]*\w)?$`)
	stateName     = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	keys          = []string{"name", "when", "failWhen", "kind"}
)

// IsOurs reports whether a comment line is meant for waiter-gen, even if it is misspelt.
func IsOurs(line string) bool {
	if strings.HasPrefix(line, "+waiter:") || mispunctuated.MatchString(line) {
		return true
	}
	tool, rest, _ := strings.Cut(line, ":")
	return strings.HasPrefix(tool, "+") && (rest == "skip" || strings.HasPrefix(rest, "state:")) && fault.Distance(tool, "+waiter") <= 2
}

// Parse parses a line for which IsOurs holds.
func Parse(line string) (Marker, *Error) {
	if len(line) > MaxLength {
		return Marker{}, &Error{0, fmt.Sprintf("marker is %d bytes long and the limit is %d", len(line), MaxLength), "split it into several states"}
	}
	name := markerName.FindString(line)
	s := &scanner{text: line, offset: len(name)}
	switch name {
	case skipMarker:
		if !s.atEnd() {
			return Marker{}, s.fail(skipMarker+" takes no arguments", "remove them")
		}
		return Marker{Skip: true}, nil
	case stateMarker:
		if !s.accept(":") {
			return Marker{}, s.unexpected(`":"`)
		}
		return s.state()
	}
	return Marker{}, &Error{0, fmt.Sprintf("unknown marker %q", name), fault.Suggest(name, []string{skipMarker, stateMarker}, "")}
}

func (s *scanner) state() (Marker, *Error) {
	var marker Marker
	var seen []string
	for more := true; more; more = s.accept(",") {
		key, err := s.word("a key")
		switch {
		case err != nil:
			return Marker{}, err
		case !slices.Contains(keys, key.Text):
			return Marker{}, &Error{key.Offset, fmt.Sprintf("unknown key %q", key.Text), fault.Suggest(key.Text, keys, "")}
		case slices.Contains(seen, key.Text):
			return Marker{}, &Error{key.Offset, fmt.Sprintf("%s is given twice", key.Text), "keep one"}
		case !s.accept("="):
			return Marker{}, s.unexpected(`"="`)
		}
		seen = append(seen, key.Text)
		switch key.Text {
		case "name":
			marker.Name, err = s.word("a name")
		case "kind":
			marker.Kind, err = s.word("a kind")
			if err == nil && marker.Kind.Text == "" {
				err = &Error{marker.Kind.Offset, "kind is empty", "name a kind, such as Pod"}
			}
		case "when":
			marker.When, err = s.terms()
		case "failWhen":
			marker.FailWhen, err = s.terms()
		}
		if err != nil {
			return Marker{}, err
		}
	}
	switch {
	case !s.atEnd():
		return Marker{}, s.unexpected(`","`)
	case !slices.Contains(seen, "name"):
		return Marker{}, &Error{0, "state has no name", example}
	case !stateName.MatchString(marker.Name.Text):
		return Marker{}, &Error{marker.Name.Offset, fmt.Sprintf("state name %q cannot be part of a Go name", marker.Name.Text), "use letters and digits, starting with a capital"}
	case len(marker.When) == 0:
		return Marker{}, &Error{0, "state has no when", example}
	}
	return marker, nil
}

// terms reads {term,term} or a lone term.
func (s *scanner) terms() ([]Term, *Error) {
	braced := s.accept("{")
	var terms []Term
	for more := true; more; more = braced && s.accept(",") {
		if len(terms) == MaxTerms {
			return nil, s.fail(fmt.Sprintf("more terms than the limit of %d", MaxTerms), "split them into several states")
		}
		term, err := s.term()
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	if braced && !s.accept("}") {
		return nil, s.unexpected(`"," or "}"`)
	}
	return terms, nil
}

func (s *scanner) term() (Term, *Error) {
	left, err := s.word("a condition type or a path")
	if err != nil {
		return Term{}, err
	}
	operator := s.run(func(c byte) bool { return strings.IndexByte("=!<>", c) >= 0 })
	term := Term{Left: left, Operator: operator.Text}
	if operator.Text != "" {
		if !slices.Contains([]string{"=", "!=", ">=", "<="}, operator.Text) {
			return Term{}, &Error{operator.Offset, fmt.Sprintf("unknown operator %q", operator.Text), "use =, !=, >= or <="}
		}
		if term.Right, err = s.word("a value"); err != nil {
			return Term{}, err
		}
	}
	for _, word := range []Word{left, term.Right} {
		if !word.Quoted && dotless.MatchString(word.Text) {
			return Term{}, &Error{word.Offset, "a path starts with a dot", fmt.Sprintf("write %q, or quote it if it is not a path", "."+word.Text)}
		}
	}
	if left.IsPath() {
		return term, nil
	}

	// Any word could pass for a condition type, and a wait for one that was not meant would never end.
	statuses := []string{"True", "False", "Unknown"}
	switch {
	case left.Text == "":
		return Term{}, &Error{left.Offset, "condition type is empty", "name one, such as Available"}
	case left.Quoted && (strings.HasPrefix(left.Text, ".") || strings.ContainsAny(left.Text, "=,")):
		return Term{}, &Error{left.Offset, fmt.Sprintf("%q would be taken for a condition type", left.Text), "remove the quotes, and put several terms in { }"}
	case !left.Quoted && !conditionType.MatchString(left.Text):
		return Term{}, &Error{left.Offset, fmt.Sprintf("%q does not look like a condition type", left.Text),
			"write Available, Degraded=False or .status.phase=Running, or quote it if it is one"}
	case term.Operator == "":
		term.Operator, term.Right = "=", Word{Text: "True", Offset: left.Offset}
	case term.Operator != "=":
		return Term{}, &Error{operator.Offset, fmt.Sprintf("a condition cannot be compared with %s", term.Operator), "use = with True, False or Unknown"}
	case !slices.Contains(statuses, term.Right.Text):
		return Term{}, &Error{term.Right.Offset, fmt.Sprintf("%q is not a condition status", term.Right.Text), fault.Suggest(term.Right.Text, statuses, "")}
	}
	return term, nil
}
