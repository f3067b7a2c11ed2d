package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// TB is the part of a test that is needed to report its failure. [testing.TB]
// and Ginkgo's GinkgoT() both satisfy it.
type TB interface {
	Cleanup(func())
	Failed() bool
	Helper()
	Logf(format string, args ...any)
	Name() string
}

// SaveOnFailure writes the recorders' timeline as an HTML file in dir if the
// test has failed by the time it is cleaned up, and logs the file's path. Call
// it once the observers have started.
//
// It creates dir if need be. The file is named after the test, and numbered
// rather than replace an existing one. If it cannot be written, the error and
// the timeline's text go to the test's log.
func SaveOnFailure(t TB, dir string, recorders ...Recorder) {
	t.Helper()
	t.Cleanup(func() {
		t.Helper()
		if !t.Failed() {
			return
		}
		timeline := NewTimeline(recorders...)
		timeline.title = safeName(t.Name())
		path, err := save(timeline, dir, text.FileName("timeline-"+t.Name()))
		if err != nil {
			t.Logf("cannot save the timeline: %v; give SaveOnFailure a writable directory\n%s", err, timeline.text())
			return
		}
		t.Logf("timeline saved to %s", path)
	})
}

func save(timeline *Timeline, dir, stem string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	file, err := createNumbered(dir, stem)
	if err != nil {
		return "", err
	}
	if err := errors.Join(timeline.WriteHTML(file), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// createNumbered creates stem.html, or stem.2.html and so on if that exists. It
// relies on O_EXCL, which also works across parallel test processes and on
// case-insensitive file systems.
func createNumbered(dir, stem string) (*os.File, error) {
	name := stem + ".html"
	for n := 2; ; n++ {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		name = fmt.Sprintf("%s.%d.html", stem, n)
	}
}
