package generators

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/waiter-gen/waiter-gen/generators/internal/setup"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/render"
	"github.com/waiter-gen/waiter-gen/generators/resolve"
	"github.com/waiter-gen/waiter-gen/generators/write"
)

// initPackage writes a new package's doc.go and what its go:generate line would generate, or neither.
func initPackage(args *Args, patterns []string, stdout io.Writer) error {
	plan, err := setup.New(args.initDir, patterns, sayIfSlow)
	if err != nil {
		return err
	}
	headerFile, licence, err := initHeader(args.headerFile, plan.UsualHeader())
	if err != nil {
		return err
	}
	doc, err := plan.Doc(licence, headerFile)
	if err != nil {
		return err
	}

	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	run := NewArgs(flags)
	if err := flags.Parse(slices.Concat(plan.Flags, []string{"--output-dir", plan.Dir, "--go-header-file", headerFile})); err != nil {
		return err
	}
	var lines []load.Marker
	for _, text := range plan.Includes {
		lines = append(lines, load.Marker{Text: text})
	}
	includes, err := resolve.ParseIncludes(lines)
	if err != nil {
		return err
	}
	wd, err := os.Getwd()
	if err != nil {
		return err
	}
	files, packages, err := generate(run, plan.Patterns(wd), includes)
	if err != nil {
		return err
	}
	if err := write.Apply(append(files, &write.File{Path: plan.DocPath(), New: doc})); err != nil {
		return err
	}
	_, err = io.WriteString(stdout, plan.Advice(packages[0]))
	return err
}

// initHeader returns the absolute path of the header file, if there is one, and the text that doc.go takes from it.
func initHeader(given, usual string) (path, text string, err error) {
	if given == "" {
		// A file that was not asked for must not fail the run, nor hide the package behind a build tag.
		if licence, err := render.ReadLicence(usual); err == nil && len(licence.BuildTags()) == 0 {
			return usual, licence.For(nil), nil
		}
		return "", "", nil
	}
	licence, err := render.ReadLicence(given)
	if err != nil {
		return "", "", err
	}
	// go generate would pass over a doc.go that had the constraint.
	if len(licence.BuildTags()) == 0 {
		text = licence.For(nil)
	}
	path, err = filepath.Abs(given)
	return path, text, err
}

// sayIfSlow tells someone at a terminal why nothing happens.
func sayIfSlow() (done func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	timer := time.AfterFunc(3*time.Second, func() {
		fmt.Fprintln(os.Stderr, "Checking that the module builds. The first time, that takes as long as go build ./... does.")
	})
	return func() { timer.Stop() }
}
