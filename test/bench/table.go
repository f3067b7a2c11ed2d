package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

type quantity interface {
	~float64
	fmt.Stringer
}

type (
	seconds   float64
	bytesUsed float64
	count     float64
)

func (s seconds) String() string {
	switch size := math.Abs(float64(s)); {
	case size < 1e-6:
		return digits(float64(s)*1e9) + " ns"
	case size < 1e-3:
		return digits(float64(s)*1e6) + " µs"
	case size < 1:
		return digits(float64(s)*1e3) + " ms"
	default:
		return digits(float64(s)) + " s"
	}
}

func (b bytesUsed) String() string { return digits(float64(b)/(1<<20)) + " MiB" }

func (c count) String() string {
	return message.NewPrinter(language.English).Sprintf("%.0f", float64(c))
}

// digits keeps three significant ones, or all before the point.
func digits(value float64) string {
	switch size := math.Abs(value); {
	case size < 10:
		return fmt.Sprintf("%.2f", value)
	case size < 100:
		return fmt.Sprintf("%.1f", value)
	default:
		return count(value).String()
	}
}

// line is one figure of ours, with what it is compared with and its target, if it has those.
type line struct {
	measure, ours string
	other, ratio  string
	target        string
	met           bool

	value, otherValue float64
}

func figure[Q quantity](measure string, ours Q) line {
	return line{measure: measure, ours: ours.String(), value: float64(ours)}
}

// compare gives ours as a multiple of the other.
func compare[Q quantity](measure string, ours Q, name string, other Q) line {
	l := figure(measure, ours)
	l.other, l.otherValue = name+": "+other.String(), float64(other)
	if other > 0 {
		l.ratio = digits(l.value/l.otherValue) + "×"
	}
	return l
}

func (l line) atMost(limit count) line {
	l.target, l.met = "≤ "+limit.String(), l.value <= float64(limit)
	return l
}

func (l line) inAtMost(limit seconds) line {
	l.target, l.met = fmt.Sprintf("≤ %g s", float64(limit)), l.value <= float64(limit)
	return l
}

func (l line) inAtMostMiB(limit float64) line {
	l.target, l.met = fmt.Sprintf("≤ %g MiB", limit), l.value <= limit*(1<<20)
	return l
}

func (l line) exactly(want count) line {
	l.target, l.met = want.String(), l.value == float64(want)
	return l
}

func (l line) within(factor float64) line {
	l.target, l.met = fmt.Sprintf("≤ %g×", factor), l.value <= factor*l.otherValue
	return l
}

// fasterBy turns the ratio of two times round.
func (l line) fasterBy(factor float64) line {
	l.ratio = digits(l.otherValue/l.value) + "× faster"
	l.target, l.met = fmt.Sprintf("≥ %g× faster", factor), l.value*factor <= l.otherValue
	return l
}

type section struct {
	name  string
	lines []line
}

type table []section

func (t table) cells(missed string) [][]string {
	cells := [][]string{{"Row", "Measure", "waiter-gen", "Compared with", "Ratio", "Target", "Met"}}
	for _, s := range t {
		name := s.name
		for _, l := range s.lines {
			verdict := ""
			if l.met {
				verdict = "yes"
			} else if l.target != "" {
				verdict = missed
			}
			cells = append(cells, []string{name, l.measure, l.ours, l.other, l.ratio, l.target, verdict})
			name = ""
		}
	}
	return cells
}

func (t table) writeText(w io.Writer) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cells := range t.cells("NO") {
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	return columns.Flush()
}

func (t table) writeMarkdown(w io.Writer) error {
	var text strings.Builder
	for i, cells := range t.cells("**no**") {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			text.WriteString("|---|---|--:|---|--:|---|---|\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
