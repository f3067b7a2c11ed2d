package install_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

// The user's module has Gomega, and nothing of waiter-gen.
func TestInstallVet(t *testing.T) {
	env, proxies := isolated(t)
	from, bin := publishToGit(t, proxies), t.TempDir()
	env = slices.Concat(env, from.env, []string{"GOBIN=" + bin})
	scratch.Dir{Path: bin, Env: env}.Run(t, "go", "install", scratch.Module+"/analysis/cmd/waiter-vet@"+from.query)
	vet := filepath.Join(bin, "waiter-vet")

	const suite = "suite/suite_test.go"
	newUser := func(t *testing.T) scratch.Dir {
		user := scratch.CopyOf(t, "testdata/vetted")
		user.Env = env
		user.Run(t, "go", "mod", "tidy")
		return user
	}
	user := newUser(t)

	t.Run("on a module that it has met through a replace", func(t *testing.T) {
		outer := scratch.CopyOf(t, "testdata/replacing")
		outer.Env = env
		outer.Run(t, "go", "mod", "edit", "-replace=example.com/vetted="+user.Path)
		outer.Run(t, "go", "mod", "tidy")
		outer.Run(t, vet, "./...")
		checkFails(t, outer, []string{vet, "example.com/vetted/helper"}, "(noread)")
		checkFails(t, user, []string{vet, "./helper"}, "(noread)")
	})
	t.Run("alone", func(t *testing.T) {
		checkFails(t, user, []string{vet, "-tags=e2e", "./suite"}, "suite_test.go:18:3: ", "(outerassert)")
	})
	t.Run("on a package that it has met as a dependency", func(t *testing.T) {
		checkFails(t, user, []string{vet, "-tags=e2e", "./helper"}, "helper.go:8:15: ", "(noread)")
	})
	t.Run("through go vet", func(t *testing.T) {
		checkFails(t, user, []string{"go", "vet", "-vettool=" + vet, "-tags=e2e", "./..."}, "(outerassert)", "(noread)")
	})
	t.Run("in the directory that -C names", func(t *testing.T) {
		checkFails(t, user, []string{vet, "-C", "helper", "."}, "(noread)")
		checkFails(t, user, []string{vet, "--C=helper", "."}, "(noread)")
	})
	t.Run("on a file that only looks like go vet's", func(t *testing.T) {
		const content = `{"Replace": {}}`
		write(t, user, "overlay.cfg", content)
		checkFails(t, user, []string{vet, "overlay.cfg"}, "overlay.cfg is not from go vet")
		if got := read(t, user, "overlay.cfg"); got != content {
			t.Errorf("the file is now %s", got)
		}
	})
	t.Run("with checks turned off", func(t *testing.T) {
		user.Run(t, vet, "-noread=false", "-outerassert=false", "-tags=e2e", "./...")
	})
	t.Run("fix", func(t *testing.T) {
		test := []string{"go", "test", "-vet=off", "-tags=e2e", "./suite"}
		checkFails(t, user, test, "<int>: 1")
		want := strings.Replace(read(t, user, suite), "Expect(", "g.Expect(", 1)
		for range 2 {
			user.Run(t, vet, "-fix", "-tags=e2e", "./...")
			if got := read(t, user, suite); got != want {
				t.Fatalf("after -fix, the file is:\n%s", got)
			}
		}
		user.Run(t, test[0], test[1:]...)
	})
	// With -trimpath, which env has, the go command takes two checkouts of the same code for one.
	for name, command := range map[string][]string{"alone": {vet}, "through go vet": {"go", "vet", "-vettool=" + vet}} {
		t.Run("in a second checkout, "+name, func(t *testing.T) {
			run := func(flags ...string) []string { return slices.Concat(command, flags, []string{"-tags=e2e", "./..."}) }
			first := newUser(t)
			checkFails(t, first, run(), "(outerassert)")
			first.Run(t, command[0], run("-fix")[1:]...)
			fixed := read(t, first, suite)
			edited := fixed + "\n// Later work.\n"
			write(t, first, suite, edited)

			second := newUser(t)
			checkFails(t, second, run(), "\n"+suite+":18:3: ")
			checkFails(t, second, run("-fix", "-diff"), filepath.Join(second.Path, suite))
			second.Run(t, command[0], run("-fix")[1:]...)
			if got := read(t, first, suite); got != edited {
				t.Errorf("-fix changed the other checkout's file to:\n%s", got)
			}
			if got := read(t, second, suite); got != fixed {
				t.Errorf("after -fix, the file is:\n%s", got)
			}
		})
	}
	t.Run("on code that does not compile", func(t *testing.T) {
		write(t, user, suite, "package suite\n\nvar _ = Eventually(missing)\n")
		checkFails(t, user, []string{vet, "./suite"}, "suite_test.go:3:9: undefined: Eventually")
	})
}

// checkFails runs a command that must exit with 1 and print each of wants. One that starts with a newline must start a line.
func checkFails(t *testing.T, in scratch.Dir, command []string, wants ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = in.Path
	cmd.Env = slices.Concat(cmd.Environ(), []string{"GOWORK=off"}, in.Env)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || strings.Contains(string(out), "panic") {
		t.Fatalf("%s: got %v, want exit status 1 and no panic\n%s", cmd, err, out)
	}
	for _, want := range wants {
		if !strings.Contains("\n"+string(out), want) {
			t.Errorf("%s printed no %q:\n%s", cmd, want, out)
		}
	}
}
