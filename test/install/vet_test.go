package install_test

import (
	"os"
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

	user := scratch.CopyOf(t, "testdata/vetted")
	user.Env = env
	user.Run(t, "go", "mod", "tidy")
	suite := filepath.Join(user.Path, "suite", "suite_test.go")

	t.Run("alone", func(t *testing.T) {
		checkFails(t, user, []string{vet, "-tags=e2e", "./suite"}, "suite_test.go:18:3: ", "(outerassert)")
	})
	t.Run("on a package that it has met as a dependency", func(t *testing.T) {
		checkFails(t, user, []string{vet, "-tags=e2e", "./helper"}, "helper.go:8:15: ", "(noread)")
	})
	t.Run("through go vet", func(t *testing.T) {
		checkFails(t, user, []string{"go", "vet", "-vettool=" + vet, "-tags=e2e", "./..."}, "(outerassert)", "(noread)")
	})
	t.Run("with checks turned off", func(t *testing.T) {
		user.Run(t, vet, "-noread=false", "-outerassert=false", "-tags=e2e", "./...")
	})
	t.Run("fix", func(t *testing.T) {
		test := []string{"go", "test", "-vet=off", "-tags=e2e", "./suite"}
		checkFails(t, user, test, "<int>: 1")
		before, err := os.ReadFile(suite)
		scratch.Must(t, err)
		for range 2 {
			user.Run(t, vet, "-fix", "-tags=e2e", "./...")
			after, err := os.ReadFile(suite)
			scratch.Must(t, err)
			if want := strings.Replace(string(before), "Expect(", "g.Expect(", 1); string(after) != want {
				t.Fatalf("after -fix, the file is:\n%s", after)
			}
		}
		user.Run(t, test[0], test[1:]...)
	})
	t.Run("on code that does not compile", func(t *testing.T) {
		scratch.Must(t, os.WriteFile(suite, []byte("package suite\n\nvar _ = Eventually(missing)\n"), 0o644))
		checkFails(t, user, []string{vet, "./suite"}, "suite_test.go:3:9: undefined: Eventually")
	})
}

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
		if !strings.Contains(string(out), want) {
			t.Errorf("%s printed no %q:\n%s", cmd, want, out)
		}
	}
}
