package setup

import (
	"slices"
	"strings"
	"unicode"

	"github.com/waiter-gen/waiter-gen/generators/model"
)

// showWait shows a wait for the most used kind that has a Ready helper, or else for a deletion.
func (a *advice) showWait(generated *model.Package) {
	i := slices.IndexFunc(a.kinds, func(k *kind) bool {
		return slices.ContainsFunc(generated.Kinds, func(g *model.Kind) bool {
			return g.Name == k.name && g.Ready != nil && !g.Ready.OmitFunc && !g.Ready.OmitWait
		})
	})
	name, hasReady := a.kinds[max(i, 0)].name, i >= 0
	if a.await {
		a.say("A test can now wait for obj, %s:", withArticle(name))
		a.show(a.awaitExample(name, hasReady))
		return
	}
	call := "err := " + a.waiters() + "WaitFor" + name + "Deleted"
	if hasReady {
		call = "_, err := " + a.waiters() + "WaitFor" + name + "Ready"
	}
	a.say("A test that imports %s and %s can now wait for %s. Here resource is the clientset's client for that kind, as clientset.CoreV1().Pods(ns) is for a Pod:",
		a.importPath, waiterPkg, withArticle(name))
	a.show(call+`(ctx, resource, "example", `+a.options()+")", a.mustSucceed("err"))
}

func (a *advice) awaitExample(name string, hasReady bool) string {
	handle := "." + name + "(obj)."
	if !hasReady {
		return a.mustSucceed(a.awaitVar + handle + "Gone(ctx)")
	}
	arguments := "(ctx, " + a.waiters() + name + "IsReady)"
	switch {
	case a.gomega && a.ginkgo:
		return a.awaitVar + handle + "ShouldBe" + arguments
	case a.gomega:
		return a.awaitVar + ".WithGomega(" + a.names.qualifier(gomegaPkg, ".") + "NewWithT(t))" + handle + "ShouldBe" + arguments
	}
	return a.mustSucceed(a.awaitVar + handle + "Until" + arguments)
}

// mustSucceed returns the suite's way to fail a test on an error: a call, or the variable err.
func (a *advice) mustSucceed(expr string) string {
	fail := "t.Fatal(err)"
	switch {
	case a.gomega:
		g := a.names.qualifier(gomegaPkg, ".")
		expect := g + "Expect("
		if !a.ginkgo {
			expect = g + "NewWithT(t).Expect("
		}
		return expect + expr + ").NotTo(" + g + "HaveOccurred())"
	case a.ginkgo:
		fail = a.names.qualifier(ginkgoPkg, ".") + "Fail(err.Error())"
	case a.testify:
		return "require.NoError(t, " + expr + ")"
	}
	condition := "err != nil"
	if expr != "err" {
		condition = "err := " + expr + "; " + condition
	}
	return "if " + condition + " {\n\t" + fail + "\n}"
}

func withArticle(name string) string {
	if strings.ContainsRune("aeio", unicode.ToLower(rune(name[0]))) {
		return "an " + name
	}
	return "a " + name
}
