package write

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFailedApplyLeavesEverythingAsItWas(t *testing.T) {
	dir := t.TempDir()
	existing := filepath.Join(dir, "a.go")
	if err := os.WriteFile(existing, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	err := Apply([]*File{
		{Path: existing, Old: []byte("old"), New: []byte("new")},
		{Path: filepath.Join(dir, "new", "v1", "b.go"), New: []byte("new")},
		{Path: filepath.Join(existing, "below-a-file.go"), New: []byte("new")},
	})
	if err == nil {
		t.Fatal("wrote below a file")
	}
	entries, _ := os.ReadDir(dir)
	content, _ := os.ReadFile(existing)
	if len(entries) != 1 || string(content) != "old" {
		t.Errorf("the directory holds %v, and a.go %q", entries, content)
	}
}
