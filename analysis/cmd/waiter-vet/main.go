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
	// The go command takes -C only as the first flag.
	var first int
	switch name, _, hasValue := strings.Cut(args[0], "="); {
	case name != "-C" && name != "--C":
	case hasValue:
		first = 1
	case len(args) > 1:
		first = 2
	}
	cmd := exec.Command("go", slices.Concat([]string{"vet"}, args[:first], []string{"-vettool=" + self}, args[first:])...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// checkUnit answers go vet for one package. go vet also asks about every dependency, for facts. The checks
// have none, so that answer is given without type-checking all of Kubernetes.
//
// It never writes the file of facts, since go vet would then cache the answer, under a key that leaves out too much.
// go vet would take a dependency's answer for "no findings" when asked about that package itself. And with -trimpath
// it would replay one checkout's findings in another, where -fix would overwrite the files of the first.
func checkUnit(configFile string) error {
	content, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	var config unitchecker.Config
	if json.Unmarshal(content, &config) != nil || config.VetxOutput == "" {
		return fmt.Errorf("%s is not from go vet; name the packages to check, as in `waiter-vet ./...`", configFile)
	}
	if config.VetxOnly {
		return nil
	}
	// unitchecker reads the file again, and always writes facts.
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
