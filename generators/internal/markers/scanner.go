package markers

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// scanner splits a marker into words and punctuation. Spaces between them mean nothing.
type scanner struct {
	text   string
	offset int
}

// rest skips spaces and returns what is left.
func (s *scanner) rest() string {
	rest := strings.TrimLeft(s.text[s.offset:], " \t")
	s.offset = len(s.text) - len(rest)
	return rest
}

func (s *scanner) atEnd() bool {
	return s.rest() == ""
}

func (s *scanner) accept(punctuation string) bool {
	found := strings.HasPrefix(s.rest(), punctuation)
	if found {
		s.offset += len(punctuation)
	}
	return found
}

// run reads the longest run of bytes that belong, which may be empty.
func (s *scanner) run(belongs func(byte) bool) Word {
	s.rest()
	start := s.offset
	for s.offset < len(s.text) && belongs(s.text[s.offset]) {
		s.offset++
	}
	return Word{Text: s.text[start:s.offset], Offset: start}
}

// word reads a bare word or a Go string in double quotes.
func (s *scanner) word(expected string) (Word, *Error) {
	if !strings.HasPrefix(s.rest(), `"`) {
		word := s.run(func(c byte) bool { return c > ' ' && strings.IndexByte("=!<>,;|&()[]{}\"'`", c) < 0 })
		if word.Text == "" {
			return Word{}, s.unexpected(expected)
		}
		return word, nil
	}
	quoted, err := strconv.QuotedPrefix(s.rest())
	if err != nil {
		return Word{}, s.fail("malformed string", "close it, and use Go's escapes inside")
	}
	word := Word{Quoted: true, Offset: s.offset}
	word.Text, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
	s.offset += len(quoted)
	return word, nil
}

func (s *scanner) unexpected(expected string) *Error {
	found := "the end of the marker"
	if r, size := utf8.DecodeRuneInString(s.rest()); size > 0 {
		found = strconv.Quote(string(r))
	}
	return s.fail(fmt.Sprintf("expected %s, found %s", expected, found), example+", with double quotes around a value that has spaces or punctuation")
}

func (s *scanner) fail(cause, remedy string) *Error {
	return &Error{s.offset, cause, remedy}
}
