// Package surface_test keeps the runtime's exported API compatible with what has been released.
package surface_test

import (
	"bytes"
	"flag"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

var update = flag.Bool("update", false, "record compatible changes in the snapshots")

func TestAPIMatchesItsSnapshot(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes},
		scratch.Module+"/runtime/waiter", scratch.Module+"/runtime/report", scratch.Module+"/runtime/diagnose", scratch.Module+"/runtime/journal")
	scratch.Must(t, err)
	if packages.PrintErrors(loaded) > 0 || len(loaded) != 4 {
		t.Fatal("the runtime did not load")
	}
	for _, pkg := range loaded {
		t.Run(pkg.Name, func(t *testing.T) { compare(t, pkg.Types, filepath.Join("testdata", pkg.Name+".api")) })
	}
}

func compare(t *testing.T, current *types.Package, file string) {
	// A new package has no snapshot, so all of it counts as added.
	released := types.NewPackage(current.Path(), current.Name())
	if snapshot, err := os.ReadFile(file); !os.IsNotExist(err) {
		scratch.Must(t, err)
		released, err = gcexportdata.Read(bytes.NewReader(snapshot), token.NewFileSet(), map[string]*types.Package{}, current.Path())
		scratch.Must(t, err)
	}

	changes := apidiff.Changes(released, current).Changes
	for _, change := range changes {
		switch {
		case !change.Compatible:
			t.Errorf("incompatible: %s", change.Message)
		case !*update:
			t.Errorf("%s; if that is to stay for good, record it with -update", change.Message)
		}
	}
	if len(changes) > 0 && !t.Failed() {
		var updated bytes.Buffer
		scratch.Must(t, gcexportdata.Write(&updated, nil, current)) // With no file set, it holds no paths.
		scratch.Must(t, os.WriteFile(file, updated.Bytes(), 0o644))
	}
}
