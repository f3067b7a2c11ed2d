package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// workDir holds a control plane's data, logs and process IDs. envtest puts its
// processes in their own groups, where they would outlive a test that panics,
// times out or is interrupted, so a separate process does the last cleaning.
type workDir struct {
	path     string
	log      *os.File
	reaper   *exec.Cmd
	lifeline io.Closer
}

func newWorkDir() (*workDir, error) {
	path, err := os.MkdirTemp("", "controlplane-")
	if err != nil {
		return nil, err
	}
	d := &workDir{path: path, reaper: exec.Command(sourceFile("reap.sh"), path)}
	if d.lifeline, err = d.reaper.StdinPipe(); err == nil {
		err = d.reaper.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	if d.log, err = os.Create(d.file("log")); err != nil {
		return nil, errors.Join(err, d.remove())
	}
	return d, nil
}

func (d *workDir) file(name string) string {
	return filepath.Join(d.path, name)
}

// link makes d.file(name) a command that runs program under the reaper's care.
func (d *workDir) link(name, program string) error {
	return errors.Join(
		os.MkdirAll(d.file("bin"), 0o700),
		os.Symlink(program, filepath.Join(d.file("bin"), name)),
		os.Symlink(sourceFile("launch.sh"), d.file(name)),
	)
}

// forget keeps the reaper off the IDs of ended processes, which may be reused.
func (d *workDir) forget(names ...string) error {
	var errs []error
	for _, name := range names {
		errs = append(errs, os.RemoveAll(d.file(name+".pid")))
	}
	return errors.Join(errs...)
}

// explain adds the end of the programs' output to err.
func (d *workDir) explain(err error) error {
	const limit = 2000
	log, readErr := os.ReadFile(d.log.Name())
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	return fmt.Errorf("%w; the log ends:\n%s", err, log[max(0, len(log)-limit):])
}

func (d *workDir) remove() error {
	return errors.Join(d.log.Close(), d.lifeline.Close(), d.reaper.Wait())
}

// locate asks hack/control-plane.sh for a path, which installs it on first use.
func locate(what string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(sourceFile("../../../hack/control-plane.sh"), what)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("hack/control-plane.sh %s: %w\n%s", what, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func sourceFile(name string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), name)
}
