package text

import "testing"

func TestLine(t *testing.T) {
	for _, c := range []struct {
		in    string
		limit int
		want  string
	}{
		{"plain \"text\" ü 日本", 50, "plain \"text\" ü 日本"},
		{"a\nb\x1b[0m\u202e\xff", 50, `a\nb\x1b[0m\u202e\xff`},
		{"abcd", 4, "abcd"},
		{"abcde", 4, "abc…"},
		{"ab\x1b", 4, "ab…"},
		{"ab", 1, "…"},
		{"ab", 0, ""},
	} {
		if got := Line(c.in, c.limit); got != c.want {
			t.Errorf("Line(%q, %d) = %q, want %q", c.in, c.limit, got, c.want)
		}
	}
}
