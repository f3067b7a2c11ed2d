package install_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

var (
	// step matches a paragraph of --init's output, and the code below it, if any.
	step       = regexp.MustCompile(`((?:\S.*\n)+)\n?((?:    .*\n)*)`)
	editedFile = regexp.MustCompile(`^Now edit (\S+),`)
	lineNumber = regexp.MustCompile(`\d+`)
	importPath = regexp.MustCompile(`\S+/\S+`)
)

// pasted is what a user has to hand where --init's lines go.
type pasted struct {
	// api is the import path of the example's kind, and kind its name.
	api, kind string
}

// follow does all that --init's output says, in order and by its words alone. It returns the edited file.
func (p pasted) follow(t *testing.T, user scratch.Dir, output string) string {
	t.Helper()
	name, lines := "test/fresh/suite_test.go", []string{"package fresh"}
	var imports, topLevel, setUp, test, commands string
	for _, match := range step.FindAllStringSubmatch(output+"\n", -1) {
		text, code := strings.Join(strings.Fields(match[1]), " "), match[2]
		var numbers []int
		for _, digits := range lineNumber.FindAllString(text, 2) {
			number, _ := strconv.Atoi(digits)
			numbers = append(numbers, number)
		}
		switch starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }; {
		case starts("Now edit"):
			name = editedFile.FindStringSubmatch(text)[1]
			lines = strings.Split(read(t, user, name), "\n")
		case starts("Replace line"):
			lines = slices.Replace(lines, numbers[0]-1, numbers[len(numbers)-1], strings.Split(strings.TrimSuffix(code, "\n"), "\n")...)
		case starts("Add after line"):
			lines = slices.Insert(lines, numbers[0], code)
		case starts("Where it has its *rest.Config"):
			setUp += code + "_ = " + regexp.MustCompile(`(\w+)(, err)? :=`).FindStringSubmatch(code)[1] + "\n"
		case starts("If the operator runs"):
			setUp += "_ = " + code
		case starts("Add at the top level"):
			topLevel += code
		case starts("Add to the imports"):
			imports += code
		case starts("A test that imports"):
			imports += `"` + strings.Join(importPath.FindAllString(text, 2), "\"\n\"") + "\"\n\"time\"\n"
			test += "var resource waiter.Client[*pastedapi." + p.kind + "List]\n" + code
		case starts("Start each test"), starts("A test can now wait"):
			test += code
		case starts("Then run"), starts("After changing"):
			commands += code
		case code != "" && !starts("Wrote"):
			t.Fatalf("cannot follow %q", text)
		}
	}
	lines[0] += "\nimport (\n" + imports + `pastedapi "` + p.api + `"
pastedcontext "context"
pastedtesting "testing"
pastedrest "k8s.io/client-go/rest"
)`
	write(t, user, name, strings.Join(lines, "\n")+"\n"+topLevel+"func _(cfg *pastedrest.Config) {\n"+setUp+"}\n"+
		"func _(t *pastedtesting.T, ctx pastedcontext.Context, obj *pastedapi."+p.kind+") {\n"+test+"}\n")
	shell(t, user, commands)
	return read(t, user, name)
}

func read(t *testing.T, dir scratch.Dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir.Path, name))
	scratch.Must(t, err)
	return string(content)
}

func write(t *testing.T, dir scratch.Dir, name, content string) {
	t.Helper()
	name = filepath.Join(dir.Path, name)
	scratch.Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	scratch.Must(t, os.WriteFile(name, []byte(content), 0o644))
}

// shell runs commands, and returns what they print on both streams.
func shell(t *testing.T, dir scratch.Dir, commands string) string {
	t.Helper()
	return dir.Run(t, "bash", "-ec", "exec 2>&1\n"+strings.ReplaceAll(commands, " && ", "\n"))
}
