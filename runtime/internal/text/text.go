// Package text puts lines together, and makes text from a cluster safe to print.
package text

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one printable line of at most limit runes. Control and format
// characters and invalid UTF-8 become Go escapes; an ellipsis marks a cut.
func Line(s string, limit int) string {
	if limit <= 0 {
		return ""
	}
	var line strings.Builder
	var length, cut int
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		piece := s[:size]
		s = s[size:]
		if !unicode.IsGraphic(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(piece)
			piece = quoted[1 : len(quoted)-1]
		}
		line.WriteString(piece)
		length += utf8.RuneCountInString(piece)
		switch {
		case length > limit:
			return line.String()[:cut] + "…"
		case length < limit:
			cut = line.Len()
		}
	}
	return line.String()
}

// Join is strings.Join over the parts that are not empty.
func Join(separator string, parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteString(separator)
		}
		b.WriteString(part)
	}
	return b.String()
}

// List joins as many items as fit in about room bytes, and at least one. It counts the rest, and
// those that the caller has omitted, as " and 3 more".
func List(items []string, separator string, room, omitted int) string {
	shown := 0
	for shown < len(items) {
		if room -= len(items[shown]) + len(separator); room < 0 && shown > 0 {
			break
		}
		shown++
	}
	list := strings.Join(items[:shown], separator)
	if omitted += len(items) - shown; omitted > 0 {
		list += " and " + strconv.Itoa(omitted) + " more"
	}
	return list
}

// Block is Line for text that keeps its lines and tabs, whatever its length.
func Block(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Line(cell, math.MaxInt)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}
