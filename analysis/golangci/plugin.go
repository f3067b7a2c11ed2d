// Package golangci registers the checks of waiter-vet with golangci-lint, as the module plug-in "waitervet".
package golangci

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/waiter-gen/waiter-gen/analysis/checks"
)

func init() { register.Plugin("waitervet", newPlugin) }

type settings struct {
	Disable        []string `json:"disable"`
	OuterAssertAll bool     `json:"outerassert-all"`
}

type plugin struct{ analyzers []*analysis.Analyzer }

func newPlugin(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, fmt.Errorf("waitervet has the settings disable and outerassert-all: %w", err)
	}
	var p plugin
	var names []string
	for _, a := range checks.All() {
		names = append(names, a.Name)
		if !slices.Contains(s.Disable, a.Name) {
			p.analyzers = append(p.analyzers, a)
		}
	}
	for _, name := range s.Disable {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("waitervet has no check %q to disable; its checks are %v", name, names)
		}
	}
	return p, checks.OuterAssert.Flags.Set("all", strconv.FormatBool(s.OuterAssertAll))
}

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) { return p.analyzers, nil }

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
