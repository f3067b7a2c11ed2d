// Command waiter-gen generates typed helpers that wait on, observe and collect the objects of a Kubernetes API.
//
// Usage:
//
//	waiter-gen --init DIRECTORY
//	waiter-gen [flags] PACKAGE...
//
// Run it with --help for the flags. docs/command.md describes them, and the markers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/generators"
)

const (
	exitFault = 1
	exitUsage = 2
)

const help = `waiter-gen generates typed helpers that wait on, observe and collect the objects of a Kubernetes API.

Usage:
  waiter-gen --init DIRECTORY
  waiter-gen [flags] PACKAGE...

PACKAGE is a pattern as for go list.

Examples:
  # Set up a repo: find its kinds, generate, and print the lines to add to the suite:
  waiter-gen --init test/waiters

  # A few built-in kinds, one under a shorter name:
  waiter-gen --output-dir test/waiters --kinds Pod,PersistentVolumeClaim=PVC k8s.io/api/core/v1

  # A package for each group and version, checked in CI:
  waiter-gen --output-dir pkg/generated/waiters --layout versioned --verify ./pkg/apis/...

  # The declared Ready rules, as health checks for Flux:
  waiter-gen --export flux ./api/... > health-checks.yaml

Markers, on a kind's type:
  // +waiter:state:name=RolledOut,when={Available,.status.readyReplicas=.spec.replicas},failWhen={Degraded}
  // +waiter:skip

and in the output package:
  // +waiter:include:package=k8s.io/api/core/v1,kinds={Pod,Service}

Flags:
%s
Exit status: 0 on success, even with warnings, 1 for a fault in the input or stale output, 2 for a mistake in the flags.
`

func main() {
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(arguments []string, stdout, stderr io.Writer) int {
	flags := pflag.NewFlagSet("waiter-gen", pflag.ContinueOnError)
	flags.SortFlags = false
	args := generators.NewArgs(flags)
	addVerbosity(flags)
	showVersion := flags.Bool("version", false, "print the version")
	showHelp := flags.BoolP("help", "h", false, "print this help")
	defer klog.Flush()

	fail := func(code int, err error) int {
		text := err.Error() + "\n"
		if code == exitUsage {
			text += "Run waiter-gen --help for usage.\n"
		}
		_, _ = io.WriteString(stderr, text)
		return code
	}
	if err := flags.Parse(arguments); err != nil {
		return fail(exitUsage, err)
	}
	var err error
	switch invalid := args.Validate(); {
	case *showHelp:
		_, err = fmt.Fprintf(stdout, help, flags.FlagUsagesWrapped(120))
	case *showVersion:
		_, err = fmt.Fprintln(stdout, "waiter-gen", version())
	case invalid != nil:
		return fail(exitUsage, invalid)
	default:
		err = generators.Run(args, flags.Args(), stdout)
	}
	if errors.Is(err, generators.ErrNoPackages) {
		return fail(exitUsage, err)
	}
	if err != nil {
		return fail(exitFault, err)
	}
	return 0
}

// addVerbosity adds klog's -v, and none of its other flags.
func addVerbosity(flags *pflag.FlagSet) {
	var klogFlags flag.FlagSet
	klog.InitFlags(&klogFlags)
	verbosity := klogFlags.Lookup("v")
	verbosity.Usage = "the log `level`; 1 says which types are left out and why, and which files change"
	flags.AddGoFlag(verbosity)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
