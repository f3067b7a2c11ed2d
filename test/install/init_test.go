package install_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

// setUp holds the commands of docs/installation.md.
type setUp struct {
	edit, tidy, init string
	page             string
}

func manual(t *testing.T) setUp {
	checkout := scratch.Checkout(t)
	page := read(t, checkout, "docs/installation.md")
	commands := strings.Replace(scratch.Blocks(page, "sh")[0], "/path/to/this/checkout", "'"+checkout.Path+"'", 1)
	lines := strings.Split(strings.TrimSpace(commands), "\n")
	last := len(lines) - 1
	return setUp{edit: strings.Join(lines[:last-1], "\n") + "\n", tidy: lines[last-1] + "\n", init: lines[last], page: page}
}

// row returns the last piece of code in the table's row for a kind of repo.
func (s setUp) row(t *testing.T, repo string) string {
	t.Helper()
	match := regexp.MustCompile("(?m)^\\| " + repo + " \\|.*`(.+)`[^`\n]*$").FindStringSubmatch(s.page)
	if match == nil {
		t.Fatalf("the manual has no row for %q", repo)
	}
	return match[1] + "\n"
}

func addFiles(t *testing.T, dir scratch.Dir, archiveName string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "init", archiveName+".txtar"))
	scratch.Must(t, err)
	for _, file := range archive.Files {
		write(t, dir, file.Name, string(file.Data))
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// compile compiles every package and test, and links none.
const compile = "go list -export -test ./..."

func TestInitPrintsWhatCompiles(t *testing.T) {
	database := pasted{"example.com/operator/api/v1", "Database"}
	for _, c := range []struct {
		name, example, suite string
		pasted
		doc, edited []string
	}{
		{
			name: "the example operator", example: "operator", pasted: database,
			doc:    []string{"go tool waiter-gen --await --gomega --helpers conditions,ready,state ../../api/...\n", "package=k8s.io/api/core/v1,kinds={Namespace,Pod}"},
			edited: []string{"client.NewWithWatch(j.ForTest(cfg)", `j.For("operator", cfg)`, "j.ReportOnFailure(GinkgoT())", "await.Database(obj).ShouldBe("},
		},
		{
			name: "code-generator", example: "sample-controller", pasted: pasted{"example.com/sample-controller/pkg/apis/samplecontroller/v1alpha1", "Foo"},
			doc:    []string{"--await --helpers conditions,ready,state,list,deleted --go-header-file ../../hack/boilerplate.go.txt ../../pkg/apis/...\n"},
			edited: []string{"versioned.NewForConfigOrDie(j.ForTest(cfg))", "v1alpha1.AddToScheme(", "j.ReportOnFailure(t)", "t.Fatal(err)"},
		},
		{
			name: "Ginkgo and two groups", example: "operator", suite: "ginkgo", pasted: database,
			doc:    []string{"package=example.com/operator/api/legacy/v1,kinds={Database=LegacyDatabase}", "package=k8s.io/api/apps/v1,kinds={StatefulSet}"},
			edited: []string{"k8sClient, err = client.NewWithWatch(j.ForTest(cfg), ", `j.For("operator", cfg),`, "await = helpers.NewAwait(k8sClient, "},
		},
		{
			name: "testify and a clientset", example: "operator", suite: "testify", pasted: database,
			doc:    []string{"--await --helpers conditions,ready,state,list,deleted ", "package=k8s.io/api/batch/v1,kinds={Job}"},
			edited: []string{"kubernetes.NewForConfig(j.ForTest(config))", "dbv1.AddToScheme(", "require.NoError(t, await.Database(obj)"},
		},
		{
			name: "names in use", example: "operator", suite: "names", pasted: database,
			doc:    []string{"--await --gomega "},
			edited: []string{`manager.New(suiteJournal.For("operator", suite.config), `, "suiteAwait.WithGomega(g.NewWithT(t)).Database(obj).ShouldBe("},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			user := scratch.CopyOf(t, filepath.Join(scratch.Checkout(t).Path, "examples", c.example))
			if c.suite != "" {
				shell(t, user, "rm -r cmd config internal test")
				addFiles(t, user, c.suite)
			}
			steps := manual(t)
			shell(t, user, steps.edit+steps.tidy)
			output := user.Run(t, "go", "tool", "waiter-gen", "--init", "test/helpers")
			generated := read(t, user, "test/helpers/zz_generated.waiters.go")
			contains(t, read(t, user, "test/helpers/doc.go"), c.doc...)
			contains(t, c.follow(t, user, output), c.edited...)
			shell(t, user, compile)
			if read(t, user, "test/helpers/zz_generated.waiters.go") != generated {
				t.Error("go generate writes other code than --init did")
			}
		})
	}
}

// plainRepo returns a module that does not have waiter-gen yet. It has the root module's versions, which are compiled already.
func plainRepo(t *testing.T) scratch.Dir {
	t.Parallel()
	user, checkout := scratch.Dir{Path: t.TempDir()}, scratch.Checkout(t)
	write(t, user, "go.mod", strings.Replace(read(t, checkout, "go.mod"), scratch.Module, "example.com/op", 1))
	write(t, user, "go.sum", read(t, checkout, "go.sum"))
	addFiles(t, user, "plain")
	shell(t, user, "go mod tidy")
	return user
}

var widget = pasted{"example.com/op/api/v1", "Widget"}

// load finds every package that the tests import, as go vet does first. Compiling a vendor directory would take minutes.
const load = "go vet -n ./... >/dev/null"

// sharingVendored lets one vendor directory use what was compiled for another, and for TestInstall.
const sharingVendored = "GOFLAGS=-trimpath -buildvcs=false"

// inWorkspace undoes the GOWORK=off of scratch.
const inWorkspace = "GOWORK="

func TestInitWithClientGoAlone(t *testing.T) {
	user, steps := plainRepo(t), manual(t)
	shell(t, user, steps.edit+steps.tidy)
	contains(t, widget.follow(t, user, user.Run(t, "bash", "-c", steps.init)), "NewForConfigOrDie(j.ForTest(&rest.Config{}))", "waiters.WaitForWidgetReady(")
	shell(t, user, compile)
	if gomod := read(t, user, "go.mod"); strings.Contains(gomod, "controller-runtime") || strings.Contains(gomod, "gomega") {
		t.Errorf("go.mod gained a library:\n%s", gomod)
	}
}

func TestInitWithVendor(t *testing.T) {
	user, steps := plainRepo(t), manual(t)
	user.Env = []string{sharingVendored}
	shell(t, user, "go mod vendor\n"+steps.edit+steps.tidy+steps.row(t, "A vendor directory"))
	widget.follow(t, user, user.Run(t, "bash", "-c", steps.init))
	shell(t, user, load)
	includeUnimported(t, user)
}

// includeUnimported includes an API that is not vendored, and follows the remedy.
func includeUnimported(t *testing.T, user scratch.Dir) {
	write(t, user, "test/waiters/more.go", "// +waiter:include:package=k8s.io/apimachinery/pkg/apis/testapigroup/v1\npackage waiters\n")
	failure := shell(t, user, "! go generate ./test/waiters")
	remedy := regexp.MustCompile(`(?m)^more.go:1:28: cannot load .* add (import _ "\S+") to a Go file, and run (.*)$`).FindStringSubmatch(failure)
	if remedy == nil {
		t.Fatalf("no remedy in:\n%s", failure)
	}
	write(t, user, "test/waiters/imports.go", "package waiters\n"+remedy[1])
	shell(t, user, remedy[2]+"\ngo generate ./test/waiters\n"+load)
	contains(t, read(t, user, "test/waiters/zz_generated.waiters.go"), "func WaitForCarpState")
}

// splitOffAPI makes the API a module that only go.work names, so that go mod tidy would fail.
func splitOffAPI(t *testing.T, user *scratch.Dir) {
	user.Env = append(user.Env, inWorkspace)
	shell(t, *user, "cp go.mod go.sum api\ngo -C api mod edit -module example.com/op/api\ngo work init . ./api")
}

func TestInitInAWorkspace(t *testing.T) {
	user, steps := plainRepo(t), manual(t)
	splitOffAPI(t, &user)
	shell(t, user, steps.edit)
	widget.follow(t, user, user.Run(t, "bash", "-c", steps.init))
	contains(t, read(t, user, "test/waiters/doc.go"), "+waiter:include:package=example.com/op/api/v1\n")
	shell(t, user, compile)
}

func TestInitInAVendoredWorkspace(t *testing.T) {
	user, steps := plainRepo(t), manual(t)
	user.Env = []string{sharingVendored}
	splitOffAPI(t, &user)
	shell(t, user, "go work vendor\n"+steps.edit+steps.row(t, "A workspace"))
	widget.follow(t, user, user.Run(t, "bash", "-c", steps.init))
	shell(t, user, load)
	includeUnimported(t, user)
}

func TestInitWithAModuleOfTools(t *testing.T) {
	for name, c := range map[string]struct {
		vendored bool
		command  string
	}{
		"plain":    {false, "//go:generate go tool -modfile=../../hack/tools/go.mod waiter-gen "},
		"vendored": {true, "//go:generate waiter-gen "},
	} {
		t.Run(name, func(t *testing.T) {
			user, steps := plainRepo(t), manual(t)
			bin := t.TempDir()
			user.Env = []string{"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")}
			if c.vendored {
				user.Env = append(user.Env, sharingVendored)
				shell(t, user, "go mod vendor")
			}
			shell(t, user, "mkdir -p hack/tools\ncd hack/tools\ngo mod init example.com/op/hack/tools\n"+steps.edit+steps.tidy)
			widget.follow(t, user, user.Run(t, "bash", "-c", steps.row(t, "Tools in a module of their own")))
			contains(t, read(t, user, "test/waiters/doc.go"), c.command)
			shell(t, user, load)
			if gomod := read(t, user, "go.mod"); strings.Contains(gomod, "gengo") {
				t.Errorf("go.mod gained what only the command needs:\n%s", gomod)
			}
		})
	}
}

// An image build has only what its Dockerfile copies.
func TestAdviceForAnImageBuild(t *testing.T) {
	user, steps := plainRepo(t), manual(t)
	write(t, user, "Dockerfile", "")
	shell(t, user, steps.edit+steps.tidy)
	output := user.Run(t, "bash", "-c", steps.init)
	contains(t, strings.Join(strings.Fields(output), " "), `"In an image build"`)
	widget.follow(t, user, output)

	inRepo := regexp.MustCompile("`(WAITER_GEN=(\\./\\S+))`").FindStringSubmatch(steps.page)
	scratch.Must(t, os.CopyFS(filepath.Join(user.Path, inRepo[2]), os.DirFS(scratch.CopyOfCheckout(t).Path)))
	_, edit, _ := strings.Cut(steps.edit, "\n")
	shell(t, user, inRepo[1]+"\n"+edit)

	image := scratch.Dir{Path: t.TempDir()}
	copyIn := func(from, to string) {
		scratch.Must(t, os.CopyFS(filepath.Join(image.Path, to), os.DirFS(filepath.Join(user.Path, from))))
	}
	instruction := strings.Fields(scratch.Blocks(steps.page, "dockerfile")[0])
	copyIn(instruction[1], instruction[2])
	write(t, image, "go.mod", read(t, user, "go.mod"))
	write(t, image, "go.sum", read(t, user, "go.sum"))
	shell(t, image, "go mod download")
	copyIn("api", "api")
	copyIn("test", "test")
	shell(t, image, load)
}
