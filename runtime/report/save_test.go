package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var _ TB = testing.TB(nil)

// scriptedTest stands in for a test, as a real one cannot fail without failing its parent.
type scriptedTest struct {
	name     string
	failed   bool
	cleanups []func()
	log      strings.Builder
}

func (s *scriptedTest) Cleanup(f func())                { s.cleanups = append(s.cleanups, f) }
func (s *scriptedTest) Failed() bool                    { return s.failed }
func (s *scriptedTest) Helper()                         {}
func (s *scriptedTest) Logf(format string, args ...any) { fmt.Fprintf(&s.log, format, args...) }
func (s *scriptedTest) Name() string                    { return s.name }

func (s *scriptedTest) end(failed bool) string {
	s.failed = failed
	for _, cleanup := range s.cleanups {
		cleanup()
	}
	return s.log.String()
}

func TestPassingTestSavesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "artifacts")
	test := &scriptedTest{name: "TestOrders"}
	SaveOnFailure(test, dir, shop()...)
	log := test.end(false)
	if _, err := os.Stat(dir); !os.IsNotExist(err) || log != "" {
		t.Errorf("got directory error %v and log %q, want neither a directory nor a log", err, log)
	}
}

func TestFailingTestSavesWhatWasRecordedByItsEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	test := &scriptedTest{name: "TestOrders/scale up"}
	recording := &recorded{}
	SaveOnFailure(test, filepath.Join("new", "artifacts"), recording)
	*recording = recorded(shop()[0].Recording())

	path := strings.TrimPrefix(test.end(true), "timeline saved to ")
	if !filepath.IsAbs(path) || !strings.HasSuffix(filepath.ToSlash(path), "new/artifacts/timeline-TestOrders-scale-up.html") {
		t.Errorf("logged %q", path)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"<title>TestOrders/scale up</title>", "1 of 3 members up"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"../../a", `a\:*?`, "a", "", "数据库", "NUL", "x" + strings.Repeat("y", 1000) + "z"} {
		test := &scriptedTest{name: name}
		SaveOnFailure(test, dir)
		test.end(true)
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, file := range files {
		got = append(got, file.Name())
	}
	want := []string{
		"timeline-NUL.html", "timeline-a.2.html", "timeline-a.3.html", "timeline-a.html",
		"timeline-x" + strings.Repeat("y", 50) + "-" + strings.Repeat("y", 59) + "z.html",
		"timeline.2.html", "timeline.html",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestTimelineThatCannotBeSavedIsLogged(t *testing.T) {
	notADirectory := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notADirectory, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	test := &scriptedTest{name: "TestOrders"}
	SaveOnFailure(test, notADirectory, shop()...)
	log := test.end(true)
	for _, want := range []string{notADirectory, "writable directory", "1 of 3 members up"} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
}
