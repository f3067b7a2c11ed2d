package generators

import (
	"fmt"
	"io"
	"os"

	"github.com/waiter-gen/waiter-gen/generators/internal/export"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/resolve"
)

// exportRules prints the declared Ready rules for another tool. It prints nothing if there is a fault.
func exportRules(args *Args, patterns []string, stdout io.Writer) error {
	options, err := args.options()
	if err != nil {
		return err
	}
	// The working directory stands for the output package. At the root of a workspace it has no import path, and needs none.
	if options.OutputDir, err = os.Getwd(); err != nil {
		return err
	}
	options.OutputPkg, _ = load.ImportPath(options.OutputDir)
	program, err := loadInputs(patterns, &options)
	if err != nil {
		return err
	}
	var document string
	if rules := resolve.ReadyRules(program, options); program.Faults.Err() == nil {
		document = export.Document(export.Target(args.export), rules, program.Faults)
	}
	for _, warning := range program.Faults.Warnings() {
		fmt.Fprintln(os.Stderr, warning)
	}
	if err := program.Faults.Err(); err != nil {
		return err
	}
	_, err = io.WriteString(stdout, document)
	return err
}
