package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// workspace is a temporary module with the test module's dependencies, in which generators run.
type workspace struct {
	dir, repository string
	outputs         int
}

const workspaceModule = "example.com/bench"

// tools says where each program is built. controller-gen would raise the test module's
// dependencies, so it is the one that the example pins.
var tools = map[string]struct{ module, pkg string }{
	"peak":           {"test", "./bench/peak"},
	"waiter-gen":     {"test", "github.com/waiter-gen/waiter-gen/cmd/waiter-gen"},
	"lister-gen":     {"test", "k8s.io/code-generator/cmd/lister-gen"},
	"controller-gen": {"examples/operator", "sigs.k8s.io/controller-tools/cmd/controller-gen"},
}

func newWorkspace(ctx context.Context) (_ *workspace, err error) {
	dir, err := os.MkdirTemp("", "waiter-gen-bench-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	_, self, _, _ := runtime.Caller(0)
	w := &workspace{dir: dir, repository: filepath.Join(filepath.Dir(self), "..", "..")}
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(w.repository, "test", name))
		if err != nil {
			return nil, err
		}
		if err := w.write(name, content); err != nil {
			return nil, err
		}
	}
	_, err = execute(ctx, dir, "go", "mod", "edit", "-module", workspaceModule,
		"-replace", "github.com/waiter-gen/waiter-gen="+w.repository)
	return w, err
}

func (w *workspace) write(name string, content []byte) error {
	path := filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

// newOutput names a directory that does not exist, so that no run profits from an earlier one.
func (w *workspace) newOutput() string {
	w.outputs++
	return fmt.Sprint("out", w.outputs)
}

// program returns the path of one of the tools, which it builds on first use, or else name.
func (w *workspace) program(ctx context.Context, name string) (string, error) {
	tool, known := tools[name]
	if !known {
		return name, nil
	}
	path := filepath.Join(w.dir, "bin", name)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = execute(ctx, filepath.Join(w.repository, tool.module), "go", "build", "-o", path, tool.pkg)
	}
	return path, err
}

// measure runs a program. The sample covers the processes that it starts.
func (w *workspace) measure(ctx context.Context, name string, args ...string) (s sample, err error) {
	peak, err := w.program(ctx, "peak")
	if err != nil {
		return s, err
	}
	program, err := w.program(ctx, name)
	if err != nil {
		return s, err
	}
	output, err := execute(ctx, w.dir, peak, append([]string{program}, args...)...)
	if err == nil {
		_, err = fmt.Sscan(output, &s.Time, &s.CPU, &s.Memory)
	}
	return s, err
}

// read returns all files below a directory, joined.
func (w *workspace) read(dir string) ([]byte, error) {
	var all []byte
	err := filepath.WalkDir(filepath.Join(w.dir, dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all = append(all, content...)
		return err
	})
	return all, err
}

func execute(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOWORK=off"), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(output), nil
}
