// Package install_test installs waiter-gen as a user would, from outside the checkout.
package install_test

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

// origin is somewhere to install from.
type origin struct {
	env     []string
	query   string // what follows the @
	version string // the start of the version that the query resolves to
}

// isolated returns the environment of a test that publishes the checkout, and the proxies for other modules.
func isolated(t *testing.T) (env []string, proxies string) {
	checkout := scratch.Checkout(t)
	// The versions made up here must stay out of the real module cache, which
	// still serves the dependencies. -trimpath lets runs share compiled code.
	env = []string{
		"GOMODCACHE=" + t.TempDir(),
		"GOFLAGS=-modcacherw -trimpath -buildvcs=false",
		"GOSUMDB=off",
	}
	downloads := filepath.Join(checkout.Run(t, "go", "env", "GOMODCACHE"), "cache", "download")
	return env, fileURL(downloads) + "," + checkout.Run(t, "go", "env", "GOPROXY")
}

func TestInstall(t *testing.T) {
	env, proxies := isolated(t)
	for name, publish := range map[string]func(*testing.T, string) origin{"git": publishToGit, "zip": publishAsZip} {
		t.Run(name, func(t *testing.T) {
			from := publish(t, proxies)
			from.env = slices.Concat(env, from.env)
			t.Run("go get -tool", from.testTool)
			t.Run("go install", from.testInstall)
		})
	}
}

func (o origin) testTool(t *testing.T) {
	user := o.newUser(t)
	user.Run(t, "go", "get", "-tool", scratch.Command+"@"+o.query)
	user.Run(t, "go", "get", "k8s.io/api/core/v1@v0.35.0")
	o.checkVersion(t, user.Run(t, "go", "tool", "waiter-gen", "--version"))
	user.Run(t, "go", "generate", "./...")
	checkRuns(t, user)
}

func (o origin) testInstall(t *testing.T) {
	bin := t.TempDir()
	scratch.Dir{Path: bin, Env: slices.Concat(o.env, []string{"GOBIN=" + bin})}.Run(t, "go", "install", scratch.Command+"@"+o.query)
	command := filepath.Join(bin, "waiter-gen")

	user := o.newUser(t)
	o.checkVersion(t, user.Run(t, command, "--version"))
	user.Run(t, "go", "get", scratch.Module+"@"+o.query, "k8s.io/api/core/v1@v0.35.0")
	user.Run(t, command, "--output-dir", "waiters", "--kinds", "Pod", "k8s.io/api/core/v1")
	checkRuns(t, user)
}

func (o origin) newUser(t *testing.T) scratch.Dir {
	user := scratch.CopyOf(t, "testdata/user")
	user.Env = o.env
	return user
}

func (o origin) checkVersion(t *testing.T, got string) {
	t.Helper()
	if want := "waiter-gen " + o.version; !strings.HasPrefix(got, want) {
		t.Errorf("--version printed %q, want it to start with %q", got, want)
	}
}

func checkRuns(t *testing.T, user scratch.Dir) {
	t.Helper()
	user.Run(t, "go", "mod", "tidy")
	if got, want := user.Run(t, "go", "run", "."), "web is Running"; got != want {
		t.Errorf("the user's program printed %q, want %q", got, want)
	}
}

// publishToGit commits the checkout to a repository that git takes for the module's own.
func publishToGit(t *testing.T, proxies string) origin {
	repo := scratch.CopyOfCheckout(t)
	repo.Env = []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z",
		"GIT_COMMITTER_DATE=2026-01-01T00:00:00Z",
	}
	repo.Run(t, "git", "init", "--initial-branch=main")
	repo.Run(t, "git", "add", ".")
	repo.Run(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Snapshot")
	return origin{query: "main", version: "v0.0.0-20260101000000-", env: []string{
		"GOPROXY=" + proxies,
		"GOPRIVATE=" + scratch.Module,
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url." + fileURL(repo.Path) + ".insteadOf",
		"GIT_CONFIG_VALUE_0=https://" + scratch.Module,
	}}
}

// publishAsZip lays the checkout out as a module proxy would serve it.
func publishAsZip(t *testing.T, proxies string) origin {
	const version = "v0.1.0"
	source := scratch.CopyOfCheckout(t).Path
	var archive bytes.Buffer
	scratch.Must(t, zip.CreateFromDir(&archive, module.Version{Path: scratch.Module, Version: version}, source))
	goMod, err := os.ReadFile(filepath.Join(source, "go.mod"))
	scratch.Must(t, err)

	proxy := t.TempDir()
	versions := filepath.Join(proxy, scratch.Module, "@v")
	scratch.Must(t, os.MkdirAll(versions, 0o755))
	for name, content := range map[string][]byte{
		"list":            []byte(version + "\n"),
		version + ".info": []byte(`{"Version": "` + version + `"}`),
		version + ".mod":  goMod,
		version + ".zip":  archive.Bytes(),
	} {
		scratch.Must(t, os.WriteFile(filepath.Join(versions, name), content, 0o644))
	}
	return origin{query: version, version: version, env: []string{"GOPROXY=" + fileURL(proxy) + "," + proxies}}
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: path}).String()
}
