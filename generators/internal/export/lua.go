package export

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// luaHelpers has a paragraph for each local name. One may use only those above it.
//
//go:embed helpers.lua
var luaHelpers string

var (
	luaLocal    = regexp.MustCompile(`local (?:function )?(\w+\(?)`)
	luaReserved = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")
)

// lua is Lua 5.1 with the names of helpers.lua.
var lua = &dialect{
	target: "Argo CD", and: "and", or: "or", not: "not ", notEqual: "~=", null: "nil", maxInteger: 1<<53 - 1,
	generation:         "generation",
	statusIsCurrent:    test{text: "isCurrent(status)", opposite: "not isCurrent(status)"},
	conditionIsCurrent: test{text: "isCurrent(c)", opposite: "not isCurrent(c)"},

	someFormat: "some(%s, function(%s)\n  return %s\nend)", everyFormat: "every(%s, function(%s)\n  return %s\nend)", lowerFormat: "lower%s",

	quote: luaQuote, getOr: luaGetOr,
	values: func(at place) string { return luaGetOr(at, "nil") },
	isEmpty: func(at place) test {
		first := "next" + luaGetOr(at, "{}")
		return test{text: first + " == nil", opposite: first + " ~= nil"}
	},
}

func luaQuote(text string) string {
	return quote(text, func(character string) string {
		return strings.Join(each([]byte(character), func(b byte) string { return fmt.Sprintf(`\%03d`, b) }), "")
	})
}

func luaGetOr(at place, fallback string) string {
	value, steps := cmp.Or(at.variable, "obj"), at.steps
	if at.variable == "" && len(steps) > 1 && steps[0] == "status" {
		value, steps = "status", steps[1:]
	}
	if len(steps) == 1 && identifier.MatchString(steps[0]) && !slices.Contains(luaReserved, steps[0]) {
		value += "." + steps[0]
	} else if len(steps) > 0 {
		value = "get(" + value + ", " + strings.Join(each(steps, luaQuote), ", ") + ")"
	}
	if fallback == "nil" {
		return value
	}
	return "(" + value + " or " + fallback + ")"
}

// argoEntry returns a kind's entry in argocd-cm: a script that needs only Lua's base library. Argo CD gives it an object
// in the version of its manifest.
func argoEntry(versions []*model.ReadyRule, faults *fault.List) string {
	highest := versions[len(versions)-1]
	var script string
	forVersion := func(version, steps string) {
		script += fmt.Sprintf("if obj.apiVersion == %s then\n%s\nend\n\n", luaQuote(apiVersion(highest.Group, version)), indent(steps))
	}
	for _, version := range highest.VersionsWithoutRule {
		missing := fmt.Sprintf("no Ready state of %s %s was exported", version, highest.Kind)
		faults.Warn(highest.At(0), missing+", so Argo CD will wait on manifests in that version", "if you have any, declare one and select that version too")
		forVersion(version, health("Progressing", luaQuote(missing)))
	}
	last := argoSteps(newTranslator(lua, highest, faults))
	for _, ready := range versions[:len(versions)-1] {
		if steps := argoSteps(newTranslator(lua, ready, faults)); steps != last {
			forVersion(ready.Version, steps)
		}
	}
	script += last
	for _, helper := range slices.Backward(strings.Split(strings.TrimSpace(strings.ReplaceAll(luaHelpers, "\r", "")), "\n\n")) {
		if strings.Contains(script, luaLocal.FindStringSubmatch(helper)[1]) {
			script = helper + "\n\n" + script
		}
	}
	return block("resource.customizations.health."+strings.TrimPrefix(highest.Group+"_"+highest.Kind, "_"), script)
}

// argoSteps tries the terms of failWhen and then those of when, one branch for each.
func argoSteps(t *translator) string {
	var steps []string
	step := func(holds test, status, message string) {
		if holds != never {
			steps = append(steps, "if "+hang(hang(holds.text))+" then\n  "+health(status, message)+"\n")
		}
	}
	when, failWhen, in := t.ready.Rule.When, t.ready.Rule.FailWhen, t.object(proven)
	for _, term := range failWhen {
		step(t.anyOf(t.object(provenFailure), []rule.Term{term}).test, "Degraded", luaReason(t, term, false))
	}
	for _, term := range when {
		c := t.term(in, term)
		step(not(c.test), "Progressing", luaReason(t, term, true))
		in.isWritten = in.isWritten || c.showsWritten
	}
	staleFailure := t.anyOf(t.object(apparent), failWhen).test
	step(t.any(not(t.isTrusted(in, t.allOf(in, when))), staleFailure), "Progressing", `"the status is stale or empty"`)
	return strings.Join(steps, "else") + "end\n" + health("Healthy", `""`)
}

func health(status, message string) string {
	return fmt.Sprintf("return {status = %q, message = %s}", status, message)
}

// luaReason says what the object has where a term looks and, if the term is unmet, what is wanted. For a group, or a field
// outside the status, which may be a secret, it gives only the term.
func luaReason(t *translator, term rule.Term, unmet bool) string {
	var found string
	want := ", want " + term.String()
	switch isStatusField := term.Form == rule.Field && term.Path.Under("status"); {
	case term.Form == rule.Condition:
		found = "describe(" + t.text(term.Type) + ")"
		if term.String() == term.Type.Source {
			want = ", want True"
		}
	case isStatusField && term.Operator == rule.IsSet && unmet:
		return t.quote(term.Path.String() + " is unset, want it set")
	case isStatusField:
		o, _ := t.follow(t.object(proven), term.Path)
		found = t.quote(term.Path.String()+" is ") + " .. show(" + t.get(o.place) + ")"
	case unmet:
		return t.quote("want " + term.String())
	default:
		return t.quote("meets " + term.String())
	}
	if unmet {
		return found + " .. " + t.quote(want)
	}
	return found
}
