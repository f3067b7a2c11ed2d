// Package fault collects the mistakes found in a run's input, and the warnings about it, so that all of them are
// reported together.
package fault

import (
	"cmp"
	"errors"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Fault is one mistake. It prints as "file:line:col: cause; remedy", without the parts it lacks.
type Fault struct {
	Pos           token.Position
	Cause, Remedy string
}

func (f *Fault) Error() string {
	text := f.Cause
	if f.Pos.Filename != "" {
		text = Where(f.Pos) + ": " + text
	}
	if f.Remedy != "" {
		text += "; " + f.Remedy
	}
	return Printable(text)
}

// List collects faults. Its zero value is an empty list, and it is safe for concurrent use.
type List struct {
	mu       sync.Mutex
	faults   []Fault
	warnings []Fault
}

// Add records a fault. pos is zero for one that has no place in a file.
func (l *List) Add(pos token.Position, cause, remedy string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = append(l.faults, Fault{pos, cause, remedy})
}

// Warn records a probable mistake, which does not fail the run.
func (l *List) Warn(pos token.Position, cause, remedy string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.warnings = append(l.warnings, Fault{pos, "warning: " + cause, remedy})
}

// Err returns the distinct faults, one a line in source order, or nil if there are none.
func (l *List) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, f := range distinct(l.faults) {
		errs = append(errs, &f)
	}
	return errors.Join(errs...)
}

// Warnings returns the distinct warnings in source order, each as "file:line:col: warning: cause; remedy".
func (l *List) Warnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []string
	for _, f := range distinct(l.warnings) {
		lines = append(lines, f.Error())
	}
	return lines
}

// distinct returns a copy of faults, in source order and without repeats.
func distinct(faults []Fault) []Fault {
	return slices.Compact(slices.SortedFunc(slices.Values(faults), func(a, b Fault) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename, b.Pos.Filename), cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Remedy, b.Remedy),
		)
	}))
}

// Where prints a position with the shorter of its relative and absolute paths.
func Where(pos token.Position) string {
	pos.Filename = ShortPath(pos.Filename)
	return pos.String()
}

// ShortPath returns path relative to the working directory if that is shorter. A relative path has forward
// slashes, so that a message is the same on every system.
func ShortPath(path string) string {
	wd, err := os.Getwd()
	if err != nil {
		return path
	}
	if rel, err := filepath.Rel(wd, path); err == nil && len(rel) < len(path) {
		return filepath.ToSlash(rel)
	}
	return path
}

// Printable escapes control characters, so that text quoted from the input cannot send escape sequences to the terminal
// or split a fault over several lines.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
