// Command waiter-vet finds the waits of a test that cannot fail, or cannot pass.
//
//	waiter-vet [flags] packages
//	go vet -vettool=$(which waiter-vet) [flags] packages
//
// The first runs the second, so it has go vet's flags.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/waiter-gen/waiter-gen/analysis/checks"
)

func main() {
	args := os.Args[1:]
	var err error
	switch {
	case len(args) == 0:
		fmt.Fprint(os.Stderr, usage())
		os.Exit(2)
	case slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]):
		fmt.Print(usage())
	case args[0] == "-V=full" || args[0] == "-flags":
		unitchecker.Main(checks.All()...)
	case strings.HasSuffix(args[len(args)-1], ".cfg"):
		err = checkUnit(args[len(args)-1])
	default:
		err = goVet(args)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode()) // go vet has said why.
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "waiter-vet:", err)
		os.Exit(1)
	}
}

func usage() string {
	var b strings.Builder
	b.WriteString(`waiter-vet finds the waits of a test that cannot fail, or cannot pass.

Usage: waiter-vet [flags] packages

  -fix              apply the suggested fixes; with -diff, only show them
  -NAME             run only this check; -NAME=false runs all but this one
  -outerassert.all  ` + checks.OuterAssert.Flags.Lookup("all").Usage + `

The other flags are those of go vet, such as -tags and -json.

Checks:
`)
	for _, a := range checks.All() {
		fmt.Fprintf(&b, "  %-12s %s\n", a.Name, a.Doc)
	}
	return b.String()
}

func goVet(args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command("go", append([]string{"vet", "-vettool=" + self}, args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// checkUnit answers go vet for one package. go vet also asks about every dependency, for facts. The checks
// have none, so that answer is given without type-checking all of Kubernetes.
//
// No answer leaves a file of facts, since with one go vet would cache it, under a key that leaves out too much. It would
// take a dependency's answer for "no findings" when asked about that package itself. And with -trimpath it would
// replay one checkout's findings in another, where -fix would overwrite the files of the first.
func checkUnit(configFile string) error {
	content, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	var config unitchecker.Config
	if err := json.Unmarshal(content, &config); err != nil {
		return fmt.Errorf("%s is not from go vet: %w", configFile, err)
	}
	if config.VetxOnly {
		return nil
	}
	config.VetxOutput = os.DevNull
	if content, err = json.Marshal(config); err != nil {
		return err
	}
	if err := os.WriteFile(configFile, content, 0o666); err != nil {
		return err
	}
	unitchecker.Main(checks.All()...)
	return nil
}
