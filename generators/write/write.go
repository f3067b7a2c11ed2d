// Package write brings the disk in line with rendered files, or shows how it differs. It changes only files that
// waiter-gen wrote.
//
// It is a stage of the waiter-gen command, not a public API.
package write

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/internal/stamp"
)

// File is a generated file as it is and as it should be. Old is nil if it does not exist, and New if it should not.
type File struct {
	Path     string
	Old, New []byte
}

// Open returns the file at path with its present content, which must be waiter-gen's.
func Open(path string, faults *fault.List) *File {
	old, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		faults.Add(token.Position{}, err.Error(), "choose another --output-dir or --output-file")
	case !stamp.IsGenerated(old):
		faults.Add(token.Position{Filename: path, Line: 1, Column: 1}, "waiter-gen did not write this file and will not replace it", "move it, or choose another --output-file")
	}
	return &File{Path: path, Old: withoutCRLF(old)}
}

// withoutCRLF undoes what a checkout on Windows does to line ends, which does not make a file stale.
func withoutCRLF(content []byte) []byte {
	if !bytes.Contains(content, []byte("\r\n")) {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

// Stale returns the files that are not as they should be.
func Stale(files []*File) []*File {
	return slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return bytes.Equal(f.Old, f.New) })
}

// Diff prints a unified diff of the files.
func Diff(w io.Writer, files []*File) error {
	for _, f := range files {
		name := filepath.ToSlash(fault.ShortPath(f.Path))
		err := difflib.WriteUnifiedDiff(w, difflib.UnifiedDiff{
			A: slices.Collect(strings.Lines(string(f.Old))), FromFile: name,
			B: slices.Collect(strings.Lines(string(f.New))), ToFile: name + " (generated)",
			Context: 3,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Apply writes and removes the files. All new content is on disk, under other names, before any file is replaced;
// if that fails, everything is left as it was.
func Apply(files []*File) error {
	var staging staging
	staged := map[*File]string{}
	for _, f := range files {
		if f.New == nil {
			continue
		}
		var err error
		if staged[f], err = staging.add(f); err != nil {
			staging.discard()
			return fmt.Errorf("writing %s: %w; check that --output-dir is a directory that you can write to", fault.ShortPath(f.Path), err)
		}
	}
	for _, f := range files {
		var err error
		if f.New != nil {
			klog.V(1).Infof("Writing %s", f.Path)
			err = os.Rename(staged[f], f.Path)
		} else {
			klog.V(1).Infof("Removing %s", f.Path)
			err = removeOrphan(f)
		}
		if err != nil {
			staging.discard()
			return err
		}
	}
	return nil
}

// staging is the temporary files and the directories made so far, in order.
type staging []string

func (s *staging) add(f *File) (string, error) {
	if err := s.mkdir(filepath.Dir(f.Path)); err != nil {
		return "", err
	}
	// The go command ignores a name that starts with a dot.
	temp, err := os.CreateTemp(filepath.Dir(f.Path), ".waiter-gen-*")
	if err != nil {
		return "", err
	}
	*s = append(*s, temp.Name())
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(f.Path); err == nil {
		mode = info.Mode()
	}
	_, err = temp.Write(f.New)
	return temp.Name(), errors.Join(err, temp.Chmod(mode), temp.Close())
}

func (s *staging) mkdir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := s.mkdir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err // What is in the way, such as a dangling link, is not ours to discard.
	}
	*s = append(*s, dir)
	return nil
}

func (s *staging) discard() {
	for _, path := range slices.Backward(*s) {
		_ = os.Remove(path) // The error that led here is the one to report.
	}
}
