package export

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// maxCELSize is the longest expression that cel-go parses by default.
const maxCELSize = 100_000

var (
	identifier  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	celReserved = strings.Fields("as break const continue else false for function if import in let loop namespace null package return true var void while")
	// celTypes mean a type if there is no variable of that name.
	celTypes = strings.Fields("bool bytes double int list map null_type optional_type string type uint")
)

// fluxEntry returns a kind's entry in healthCheckExprs. Flux takes the first that is true of inProgress, failed and
// current. It waits if none is, or if one gives an error, as it does on an object that has no status yet.
func fluxEntry(versions []*model.ReadyRule, faults *fault.List) string {
	var t *translator
	var failed, current []test
	for _, ready := range versions {
		t = newTranslator(cel{}, ready, faults)
		when, failWhen, in := ready.Rule.When, ready.Rule.FailWhen, t.object(proven)
		checkVariables(t, when, false)
		checkVariables(t, failWhen, true)
		failed = append(failed, t.anyOf(in, failWhen).test)
		current = append(current, t.w.all(t.holds(in, t.allOf(in, when)), not(t.anyOf(t.object(apparent), failWhen).test)))
	}
	if t.ready.Group == "batch" && t.ready.Kind == "Job" {
		faults.Warn(t.ready.At(0), "Flux uses its own check for a Job, unless the Kustomization has a service account or a kubeConfig",
			"leave Job out with --kinds, or set spec.serviceAccountName")
	}
	entry := fmt.Sprintf("- apiVersion: %q\n  kind: %q\n  inProgress: has(metadata.deletionTimestamp)", apiVersion(t.ready.Group, versions[0].Version), t.ready.Kind)
	add := func(key string, tests []test) {
		highest := tests[len(tests)-1]
		var text string
		for i, ready := range versions {
			if tests[i] != highest {
				text += fmt.Sprintf("apiVersion == %q ?\n%s\n: ", apiVersion(ready.Group, ready.Version), indent(tests[i].text))
			}
		}
		text += highest.text
		if len(text) > maxCELSize {
			t.refuse(0, "use fewer terms", "its expression is longer than CEL's limit of %d characters", maxCELSize)
		}
		entry += "\n" + indent(block(key, text))
	}
	if t.w.any(failed...) != never {
		add("failed", failed)
	}
	add("current", current)
	return entry
}

// checkVariables looks at the top-level fields that terms read. They are Flux's variables, and CEL cannot ask whether a
// variable exists.
func checkVariables(t *translator, terms []rule.Term, isFailWhen bool) {
	for _, term := range terms {
		if term.Path == nil {
			checkVariables(t, term.Terms, isFailWhen)
		}
		for _, path := range []*rule.Path{term.Path, term.Other} {
			if path == nil || len(path.Steps) == 0 || path.Under("metadata") || path.Under("spec") || path.Under("status") {
				continue
			}
			switch name := path.Steps[0]; {
			case !isCELName(name.Text), slices.Contains(celTypes, name.Text):
				t.refuse(name.Offset, testAnother, "the top-level field %q cannot be a variable in CEL", name.Text)
			case isFailWhen, mayHoldOnZero(t, &term):
				t.faults.Warn(t.ready.At(name.Offset), fmt.Sprintf("Flux waits for as long as a %s lacks the top-level field %q", t.ready.Kind, name.Text),
					"unless it is always there, "+testAnother)
			}
		}
	}
}

func mayHoldOnZero(t *translator, term *rule.Term) bool {
	if term.Form != rule.Field {
		return false
	}
	_, excludesZero := t.fieldTest(t.object(apparent), term)
	return !excludesZero
}

func isCELName(name string) bool {
	return identifier.MatchString(name) && !slices.Contains(celReserved, name)
}

// cel is CEL with optional types, parsed but not type-checked, as Flux has it.
type cel struct{}

func (cel) words() words {
	return words{target: "Flux", and: "&&", or: "||", not: "!", notEqual: "!=", null: "null", generation: "metadata.generation", maxInteger: math.MaxInt64}
}

func (cel) quote(text string) string { return `"` + escape(text, `"\`, unicodeEscape) + `"` }

func (c cel) getOr(at place, fallback string) string {
	path, steps := at.variable, at.steps
	if path == "" && len(steps) > 0 {
		path, steps = steps[0], steps[1:]
	}
	if at.required || len(steps) == 0 {
		return strings.Join(slices.Insert(slices.Clone(steps), 0, path), ".")
	}
	for _, name := range steps {
		if isCELName(name) {
			path += ".?" + name
		} else {
			path += "[?" + c.quote(name) + "]"
		}
	}
	return path + ".orValue(" + fallback + ")"
}

// operand converts the value to its own type. That gives an error for a null, which would differ from the zero that Go reads.
func (c cel) operand(at place) string {
	conversions := map[rule.Shape]string{rule.String: "string", rule.Bool: "bool", rule.Int: "int", rule.Uint: "int", rule.Float: "double"}
	return conversions[at.Shape] + "(" + c.getOr(at, zero(at.Shape)) + ")"
}

func (c cel) isOneOf(at place, literals ...string) test {
	if len(literals) == 1 {
		return c.words().compare(c.getOr(at, "null"), rule.Equal, literals[0])
	}
	text := c.getOr(at, "null") + " in [" + strings.Join(literals, ", ") + "]"
	return test{text: text, opposite: "!(" + text + ")"}
}

func (c cel) isEmpty(at place) (test, bool) {
	if at.Quantity {
		return not(c.words().call("string(" + c.getOr(at, "0") + `).matches("^[+-]?[0.]*[1-9]")`)), true
	}
	return c.isOneOf(at, "null", noEntries(at)), true
}

func noEntries(at place) string {
	if at.Shape == rule.Map {
		return "{}"
	}
	return "[]"
}

func (c cel) entries(at place) string {
	entries := c.getOr(at, noEntries(at))
	if at.Shape == rule.Map {
		return entries + ".map(k, " + entries + "[k])"
	}
	return entries
}

func (c cel) some(at place, variable string, holds test) test {
	return c.words().call(enclose(c.entries(at)+".exists("+variable+",", holds, ")"))
}

func (c cel) every(at place, variable string, holds test) test {
	return c.words().call(enclose(c.entries(at)+".all("+variable+",", holds, ")"))
}

// statusIsCurrent has nothing to test, since Flux compares status.observedGeneration before it tries any expression.
func (cel) statusIsCurrent() test { return always }

func (c cel) conditionIsCurrent(observed place) test {
	w, stamp := c.words(), c.getOr(observed, "0")
	return w.any(w.compare(stamp, rule.Equal, "0"), w.compare("c.observedGeneration", rule.AtLeast, w.generation))
}
