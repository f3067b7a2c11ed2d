package generators

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/mod/module"

	"github.com/waiter-gen/waiter-gen/generators/internal/export"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/generators/resolve"
	"github.com/waiter-gen/waiter-gen/internal/spelling"
)

// Args holds the command's flags.
type Args struct {
	outputDir, outputPkg, outputFile string
	layout                           string
	kinds, helpers                   []string
	controllerRuntime, await, gomega bool
	export                           string
	headerFile                       string
	verify                           bool
	initDir                          string
	flags                            *pflag.FlagSet
}

// NewArgs returns arguments that are filled in when flags is parsed.
func NewArgs(flags *pflag.FlagSet) *Args {
	a := &Args{flags: flags}
	flags.StringVar(&a.initDir, "init", "", "set up a new package in this `directory`, and print the lines to add to the suite")
	flags.StringVar(&a.outputDir, "output-dir", ".", "the `directory` to write to; it may hold hand-written files")
	flags.StringVar(&a.outputPkg, "output-pkg", "", "the import `path` of --output-dir (default: worked out from go.mod)")
	flags.StringVar(&a.outputFile, "output-file", model.DefaultOutputFile, "the `name` of the generated file")
	flags.StringVar(&a.layout, "layout", "flat", "the `layout`: flat for one package, or versioned for a package for each input")
	flags.StringSliceVar(&a.kinds, "kinds", nil, "only these `kinds`, optionally renamed: Pod,PersistentVolumeClaim=PVC,apps/v1.Deployment")
	flags.StringSliceVar(&a.helpers, "helpers", familyNames(), "only these `families` of helpers")
	flags.BoolVar(&a.controllerRuntime, "controller-runtime", false, "also generate <Kind>Client, which adapts a controller-runtime client")
	flags.BoolVar(&a.await, "await", false, "also generate Await, for suites that hold a controller-runtime client and an object")
	flags.BoolVar(&a.gomega, "gomega", false, "also generate That and, with --await, Should and ShouldStay")
	flags.StringVar(&a.headerFile, "go-header-file", "", "a `file` with the licence header; YEAR in it keeps the year of the existing output")
	flags.BoolVar(&a.verify, "verify", false, "write nothing; print a diff and exit 1 if the output is stale")
	flags.StringVar(&a.export, "export", "", "write no Go; print the declared Ready rules as health checks for a `tool`: flux or argocd")
	return a
}

// Validate reports every mistake in the flags.
func (a *Args) Validate() error {
	_, err := a.options()
	return err
}

func (a *Args) options() (resolve.Options, error) {
	options := resolve.Options{OutputPkg: a.outputPkg, OutputFile: a.outputFile, Versioned: a.layout == "versioned"}
	var errs []error
	fail := func(format string, args ...any) { errs = append(errs, fmt.Errorf(format, args...)) }

	if a.flags.Changed("export") {
		if targets := []string{string(export.Flux), string(export.ArgoCD)}; !slices.Contains(targets, a.export) {
			fail("--export: unknown tool %q; %s", a.export, spelling.Suggest(a.export, targets, ""))
		}
		a.flags.Visit(func(f *pflag.Flag) {
			if !slices.Contains([]string{"export", "kinds", "v"}, f.Name) {
				fail("--%s is for Go output, and --export only prints YAML; leave one of them out", f.Name)
			}
		})
	}
	if a.flags.Changed("init") {
		if a.initDir == "" || a.initDir[0] == '-' {
			fail("--init needs a directory, as in --init test/waiters")
		}
		a.flags.Visit(func(f *pflag.Flag) {
			if !slices.Contains([]string{"init", "go-header-file", "v"}, f.Name) {
				fail("--init chooses its own flags; leave --%s out, and edit the go:generate line that it writes", f.Name)
			}
		})
	}
	if layouts := []string{"flat", "versioned"}; !slices.Contains(layouts, a.layout) {
		fail("--layout: unknown layout %q; %s", a.layout, spelling.Suggest(a.layout, layouts, ""))
	}
	if name := a.outputFile; filepath.Ext(name) != ".go" || strings.ContainsAny(name, `/\`) || name[0] == '.' || name[0] == '_' {
		fail("--output-file: %q is not the name of a file that Go compiles; give one like waiters.go, and its directory in --output-dir", name)
	}
	if err := module.CheckImportPath(a.outputPkg); a.outputPkg != "" && err != nil {
		fail("--output-pkg: %v; leave it out to have it worked out from go.mod", err)
	}
	// --kinds="$UNSET" must not select every kind.
	if a.flags.Changed("kinds") && len(a.kinds) == 0 {
		fail("--kinds is empty; name some, or leave it out for all")
	}
	for _, entry := range a.kinds {
		selection, err := resolve.ParseSelection(entry)
		if err != nil {
			fail("--kinds: %v", err)
		}
		options.Kinds = append(options.Kinds, selection)
	}
	if len(a.helpers) == 0 {
		fail("--helpers is empty; name some, or leave it out for all")
	}
	for _, name := range a.helpers {
		if !slices.Contains(familyNames(), name) {
			fail("--helpers: unknown family %q; %s", name, spelling.Suggest(name, familyNames(), ""))
		}
	}
	options.Families = slices.DeleteFunc(model.DefaultFamilies(), func(f model.Family) bool { return !slices.Contains(a.helpers, string(f)) })
	if a.controllerRuntime {
		options.Families = append(options.Families, model.FamilyClient)
	}
	if a.await {
		options.Families = append(options.Families, model.FamilyAwait)
	}
	options.Gomega = a.gomega
	return options, errors.Join(errs...)
}

func familyNames() []string {
	var names []string
	for _, family := range model.DefaultFamilies() {
		names = append(names, string(family))
	}
	return names
}
