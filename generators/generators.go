// Package generators runs the stages of the waiter-gen command in order: load parses the input packages, resolve checks
// them and builds a model, render turns the model into Go source, and write puts that on disk.
//
// Neither it nor its subpackages are a public API. The command's flags, its markers and the code that it generates are.
package generators

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/generators/render"
	"github.com/waiter-gen/waiter-gen/generators/resolve"
	"github.com/waiter-gen/waiter-gen/generators/write"
)

// ErrNoPackages says that neither the command line nor a marker names a package.
var ErrNoPackages = errors.New("no packages given; name those that hold the API types, as in ./api/... or k8s.io/api/core/v1, or start with --init test/waiters")

// Run generates helpers for the packages that match the patterns. With --verify it writes no file, and prints what
// would change to stdout; with --export it prints health checks there, and with --init what to do next. The error has a
// line for each mistake in the input. Warnings go to standard error, like the log.
func Run(args *Args, patterns []string, stdout io.Writer) error {
	switch {
	case args.initDir != "":
		return initPackage(args, patterns, stdout)
	case args.export != "":
		return exportRules(args, patterns, stdout)
	}
	files, _, err := generate(args, patterns, nil)
	if err != nil {
		return err
	}
	if !args.verify {
		if args.layout == "versioned" {
			write.TidyLayout(args.outputDir)
		}
		return write.Apply(files)
	}
	stale := write.Stale(files)
	if len(stale) == 0 {
		return nil
	}
	return errors.Join(write.Diff(stdout, stale), errors.New("the generated code is stale; run waiter-gen again without --verify"))
}

// loadInputs loads the packages that match the patterns, and those that the output directory's markers include. It adds
// those markers to options.
func loadInputs(patterns []string, options *resolve.Options) (*load.Program, error) {
	var unread fault.List // A later stage reads the directory again, and reports these among its own.
	includes, err := resolve.ParseIncludes(load.ReadNeighbours(options.OutputDir, options.OutputFile, nil, &unread).AllMarkers())
	if err != nil {
		return nil, err
	}
	options.Includes = append(options.Includes, includes...)
	if len(patterns) == 0 && len(options.Includes) == 0 {
		return nil, errors.Join(unread.Err(), ErrNoPackages)
	}
	var included []load.Include
	for _, include := range options.Includes {
		included = append(included, include.Include)
	}
	return load.Packages(patterns, included...)
}

// generate renders every output file in memory. It does not change the disk. includes are markers that are not on disk yet.
func generate(args *Args, patterns []string, includes []resolve.Include) ([]*write.File, []*model.Package, error) {
	options, err := args.options()
	if err != nil {
		return nil, nil, err
	}
	if options.OutputDir, err = filepath.Abs(args.outputDir); err != nil {
		return nil, nil, err
	}
	var pathErr, licenceErr error
	if options.OutputPkg == "" {
		options.OutputPkg, pathErr = load.ImportPath(options.OutputDir)
	}
	var licence render.Licence
	if args.headerFile != "" {
		licence, licenceErr = render.ReadLicence(args.headerFile)
	}
	options.Includes = includes
	program, err := loadInputs(patterns, &options)
	if err != nil || pathErr != nil {
		return nil, nil, errors.Join(pathErr, licenceErr, err)
	}
	for _, pos := range licence.NearConstraints {
		program.Faults.Warn(pos, "Go does not take this for a build constraint", "start the line with //go:build, outside /* and */")
	}

	options.BuildTags = licence.BuildTags()
	packages := resolve.Packages(program, options)
	files := make([]*write.File, len(packages))
	for i, pkg := range packages {
		files[i] = write.Open(filepath.Join(pkg.Dir, options.OutputFile), program.Faults)
	}
	write.CheckDistinct(files, program.Faults)
	for _, warning := range program.Faults.Warnings() {
		fmt.Fprintln(os.Stderr, warning)
	}
	if err := errors.Join(licenceErr, program.Faults.Err()); err != nil {
		return nil, nil, err
	}

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, pkg := range packages {
		group.Go(func() (err error) {
			files[i].New, err = render.File(program.Universe, pkg, licence.For(files[i].Old))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	displaced, err := withdrawDisplaced(program, packages)
	files = slices.Concat(files, displaced)
	if err != nil || !options.Versioned {
		return files, packages, err
	}
	orphans, err := findOrphans(program, options, files)
	return slices.Concat(files, orphans), packages, err
}

// withdrawDisplaced returns other runs' files without the yielding functions whose names this run declares, as those runs
// will write them from now on.
func withdrawDisplaced(program *load.Program, packages []*model.Package) ([]*write.File, error) {
	var files []*write.File
	for _, pkg := range packages {
		for _, path := range slices.Sorted(maps.Keys(pkg.Displaced)) {
			file := write.Open(path, program.Faults)
			var err error
			if file.New, err = render.Without(file.Old, pkg.Displaced[path]); err != nil {
				return nil, errors.Join(program.Faults.Err(), fmt.Errorf("%s: %w; delete it and generate it again", path, err))
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// findOrphans returns the files of a versioned layout that an earlier run wrote and that should now be removed. A file
// qualifies if this run does not produce it, and its source package is either an input or no longer exists. Other files
// are kept, because a run with different inputs may share the output directory.
func findOrphans(program *load.Program, options resolve.Options, current []*write.File) ([]*write.File, error) {
	bySource, err := write.Versioned(options.OutputDir, options.OutputFile)
	if err != nil {
		return nil, err
	}
	var orphans []*write.File
	for _, input := range program.Inputs {
		orphans = append(orphans, bySource[input.Path]...)
		delete(bySource, input.Path)
	}
	gone, err := load.Gone(slices.Sorted(maps.Keys(bySource)))
	for _, source := range gone {
		orphans = append(orphans, bySource[source]...)
	}
	return slices.DeleteFunc(orphans, func(orphan *write.File) bool {
		return slices.ContainsFunc(current, func(f *write.File) bool { return f.Path == orphan.Path })
	}), err
}
