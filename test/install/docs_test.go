package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

// instructions returns the first shell commands and the Go blocks below a heading of a page.
func instructions(t *testing.T, page, heading string) (commands string, files []string) {
	t.Helper()
	checkout := scratch.Checkout(t).Path
	content, err := os.ReadFile(filepath.Join(checkout, page))
	scratch.Must(t, err)
	_, section, found := strings.Cut(string(content), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("%s has no section %q", page, heading)
	}
	t.Setenv("CHECKOUT", checkout)
	return strings.Replace(scratch.Blocks(section, "sh")[0], "/path/to/this/checkout", `"$CHECKOUT"`, 1), scratch.Blocks(section, "go")
}

func TestQuickStartInAnEmptyDirectory(t *testing.T) {
	commands, programs := instructions(t, "docs/installation.md", "Without an operator or a cluster")
	user := scratch.Dir{Path: t.TempDir()}
	user.Run(t, "go", "mod", "init", "example.com/try")
	shell(t, user, manual(t).edit)
	scratch.Must(t, os.WriteFile(filepath.Join(user.Path, "main.go"), []byte(programs[0]), 0o644))
	if out := user.Run(t, "bash", "-ec", commands); !strings.HasPrefix(out, "Pod shop/web not Ready after") {
		t.Errorf("the program printed %q", out)
	}
}

// The user's module is the example operator's API, as it would be without waiter-gen.
func TestSetUpInAnOperator(t *testing.T) {
	commands, _ := instructions(t, "README.md", "Set-up")
	user := scratch.CopyOf(t, filepath.Join(scratch.Checkout(t).Path, "examples", "operator"))
	for _, dir := range []string{"cmd", "config", "internal", "test"} {
		scratch.Must(t, os.RemoveAll(filepath.Join(user.Path, dir)))
	}
	user.Run(t, "go", "mod", "edit", "-droprequire", scratch.Module, "-dropreplace", scratch.Module, "-droptool", scratch.Command)

	pasted{"example.com/operator/api/v1", "Database"}.follow(t, user, user.Run(t, "bash", "-ec", commands))
	shell(t, user, compile)
}
