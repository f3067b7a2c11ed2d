package setup

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/generators/resolve"
)

const textWidth = 100

// advice is what --init prints: paragraphs, some with indented code below them.
type advice struct {
	*Plan
	text strings.Builder
	// suite is the zero value if none was found. The lines then have the usual names, and no numbers.
	suite suite
	names *names
	// The libraries of the suite.
	ginkgo, gomega, testify bool
	// journal and awaitVar are the variables that the suite gains.
	journal, awaitVar string
}

// Advice returns what to tell the user once doc.go and the generated package are written.
func (p *Plan) Advice(generated *model.Package) string {
	a := &advice{Plan: p}
	files := p.source.tests
	if len(p.suites) > 0 {
		a.suite = p.suites[0]
		files = a.suite.neighbours
	}
	has := func(library string) bool {
		return slices.ContainsFunc(files, func(f *file) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(f.imports)), func(importPath string) bool { return isBelow(importPath, library) })
		})
	}
	a.ginkgo, a.gomega, a.testify = has(ginkgoPkg), has(gomegaPkg), has(testifyPkg)
	a.names = newNames(a.suite)
	a.journal, a.awaitVar = a.names.declare("j", "suiteJournal"), a.names.declare("await", "suiteAwait")

	a.tellWritten(generated)
	gains := "a journal, which makes a failing test explain itself"
	if p.await {
		gains += ", and an Await, which does the waiting"
	}
	if a.suite.file != nil {
		a.say("Now edit %s, to give it %s.", shortPath(a.suite.path), gains)
		a.editSuite()
	} else {
		a.say("Now give your suite %s.", gains)
		a.describeSuite()
	}
	if a.suite.find(managerRole) == nil {
		a.say("If the operator runs in the same process, wrap its config too:")
		a.show(a.forOperator("cfg"))
	}
	a.declareVariables()
	a.tellCommands()
	a.showWait(generated)
	a.tellTheRest()
	return strings.TrimSuffix(a.text.String(), "\n")
}

func (a *advice) say(format string, args ...any) {
	for _, line := range fill(strings.Split(fault.Printable(fmt.Sprintf(format, args...)), " "), " ", textWidth) {
		a.text.WriteString(line + "\n")
	}
	a.text.WriteString("\n")
}

func (a *advice) show(lines ...string) {
	for line := range strings.SplitSeq(strings.Join(lines, "\n"), "\n") {
		a.text.WriteString(strings.TrimRight("    "+fault.Printable(strings.ReplaceAll(line, "\t", "    ")), " ") + "\n")
	}
	a.text.WriteString("\n")
}

func (a *advice) tellWritten(generated *model.Package) {
	var kinds []string
	for _, k := range generated.Kinds {
		kinds = append(kinds, k.Name)
	}
	a.say("Wrote doc.go and %s in %s, with helpers for:", model.DefaultOutputFile, shortPath(a.Dir))
	a.show(fill(strings.SplitAfter(strings.Join(kinds, ","), ","), " ", textWidth-4)...)
}

func (a *advice) forTest(config string) string { return a.journal + ".ForTest(" + config + ")" }

func (a *advice) forOperator(config string) string {
	return a.journal + `.For("operator", ` + config + ")"
}

// editSuite tells how to change the suite's own lines. Those that keep the numbers of the others come first.
func (a *advice) editSuite() {
	s := a.suite
	for _, site := range s.sites {
		wrap := a.forTest
		if site.role == managerRole {
			wrap = a.forOperator
		}
		code, first, last := s.rewrite(site, wrap)
		if first == last {
			a.say("Replace line %d with:", first)
		} else {
			a.say("Replace lines %d to %d with:", first, last)
		}
		a.show(code)
	}
	if !a.await {
		return
	}
	if site := s.find(clientRole); site != nil {
		a.say("Add after line %d:", s.line(site.end))
		a.show(a.newAwait(s.text(site.statement.Lhs[0])))
		return
	}
	site := s.sites[0]
	a.say("Add after line %d, since Await needs a controller-runtime client:", s.line(site.end))
	err := a.names.declare("err", "awaitErr")
	if results := site.statement.Lhs; len(results) == 2 && s.text(results[1]) == "err" {
		err = "err"
	}
	a.show(a.newClient(s.text(site.call.Args[0]), a.names.declare("awaitClient"), err)...)
}

// describeSuite gives the lines for a suite that was not found, or has yet to be written.
func (a *advice) describeSuite() {
	var lines []string
	client := "awaitClient"
	if a.typed {
		constructor := a.clientsetPackage()
		lines = append(lines, "clientset := "+a.names.qualifier(constructor, model.PackageName(constructor))+"NewForConfigOrDie("+a.forTest("cfg")+")")
	} else {
		client = "k8sClient"
	}
	if a.await {
		lines = append(lines, a.newClient("cfg", client, "err")...)
	}
	a.say("Where it has its *rest.Config, here cfg, make its clients like this:")
	a.show(lines...)
}

// clientsetPackage returns the clientset that the module makes most, preferring its own.
func (a *advice) clientsetPackage() string {
	best := clientsetPkg
	count := func(pkg string) int {
		return a.source.uses[use{pkg, "NewForConfig"}] + a.source.uses[use{pkg, "NewForConfigOrDie"}]
	}
	for _, pkg := range slices.Sorted(maps.Keys(a.source.imports)) {
		if count(pkg) > 0 && a.module.Holds(pkg) && (best == clientsetPkg || count(pkg) > count(best)) {
			best = pkg
		}
	}
	return best
}

// newClient returns the lines that make a client which knows the kinds, and an Await on it.
func (a *advice) newClient(config, client, err string) []string {
	must := func(expr string) string {
		if a.ginkgo && a.gomega {
			return a.mustSucceed(expr)
		}
		// It may be in TestMain, which has no t.
		return a.names.qualifier("k8s.io/apimachinery/pkg/util/runtime", "utilruntime") + "Must(" + expr + ")"
	}
	scheme := a.names.qualifier(clientsetPkg+"/scheme", "scheme", "clientgoscheme") + "Scheme"
	var lines []string
	for _, k := range a.kinds {
		if strings.HasPrefix(k.Package.Path, builtinAPIs) || !k.Package.Has("AddToScheme") {
			continue
		}
		alias := strings.ToLower(resolve.GroupPrefix(k.Group) + model.CamelCase(k.Version))
		if line := must(a.names.qualifier(k.Package.Path, alias) + "AddToScheme(" + scheme + ")"); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	c := a.names.qualifier(clientPkg, "client", "ctrlclient")
	return append(lines,
		fmt.Sprintf("%s, %s := %sNewWithWatch(%s, %[3]sOptions{Scheme: %[5]s})", client, err, c, a.forTest(config), scheme),
		must(err), a.newAwait(client))
}

func (a *advice) waiters() string {
	return a.names.qualifier(a.importPath, model.PackageName(a.importPath))
}

func (a *advice) options() string {
	return a.names.qualifier(waiterPkg, "waiter") + "Options{Timeout: " + a.names.qualifier("time", "time") + "Minute}"
}

func (a *advice) newAwait(client string) string {
	return fmt.Sprintf("%s = %sNewAwait(%s, %s)", a.awaitVar, a.waiters(), client, a.options())
}

func (a *advice) declareVariables() {
	journal := a.names.qualifier(journalPkg, "journal")
	lines := []string{fmt.Sprintf("var %s = %sNew(%[2]sOptions{})", a.journal, journal)}
	if a.await {
		lines = append(lines, fmt.Sprintf("var %s *%sAwait", a.awaitVar, a.waiters()))
	}
	if a.ginkgo {
		g := a.names.qualifier(ginkgoPkg, ".")
		lines = append(lines, fmt.Sprintf("var _ = %sBeforeEach(func() { %s.ReportOnFailure(%[1]sGinkgoT()) })", g, a.journal))
	}
	a.say("Add at the top level:")
	a.show(lines...)
	if a.suite.file != nil {
		a.say("Add to the imports:")
	} else {
		a.say("Add to the imports, where they are missing:")
	}
	a.show(a.names.importSpecs())
	if !a.ginkgo {
		a.say("Start each test with:")
		a.show(a.journal + ".ReportOnFailure(t)")
	}
}

func (a *advice) tellCommands() {
	commands := a.commands()
	if len(commands) == 0 {
		return
	}
	if wd, _ := os.Getwd(); wd == a.module.Dir {
		a.say("Then run:")
	} else {
		a.say("Then run, in %s:", load.Relative(wd, a.module.Dir))
	}
	a.show(commands...)
}

func (a *advice) tellTheRest() {
	if others := a.suites[min(1, len(a.suites)):]; len(others) > 0 {
		var dirs []string
		for _, s := range others[:min(len(others), 5)] {
			dirs = append(dirs, path.Dir(shortPath(s.path)))
		}
		if more := len(others) - len(dirs); more > 0 {
			dirs = append(dirs, fmt.Sprintf("%d more packages", more))
		}
		if last := len(dirs) - 1; last > 0 {
			dirs = append(dirs[:last-1], dirs[last-1]+" and "+dirs[last])
		}
		a.say("The tests in %s take the same edits.", strings.Join(dirs, ", "))
	}
	if !a.await {
		a.say("Await, which also updates and deletes, is left out because it needs controller-runtime. To have it, add --await to the go:generate line.")
	}
	if a.breaksImageBuild() {
		a.say("Your Dockerfile's build cannot see the checkout of waiter-gen that go.mod names. See \"In an image build\" in its docs/installation.md.")
	}
	a.say("After changing the API or the kinds in doc.go, run%s:", onPath(a.tool))
	a.show(slices.DeleteFunc([]string{a.tool.install, a.generateCommand()}, func(line string) bool { return line == "" })...)
}

func onPath(t tool) string {
	if len(t.command) == 1 {
		return ", with waiter-gen's directory on the PATH"
	}
	return ""
}
