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

const (
	// maxCELSize is the longest expression that cel-go parses by default.
	maxCELSize   = 100_000
	celIsCurrent = "(c.?observedGeneration.orValue(0) == 0 || c.observedGeneration >= metadata.generation)"
)

var (
	identifier  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	celReserved = strings.Fields("as break const continue else false for function if import in let loop namespace null package return true var void while")
	// celTypes mean a type if there is no variable of that name.
	celTypes = strings.Fields("bool bytes double int list map null_type optional_type string type uint")
)

// cel is CEL with optional types, parsed but not type-checked, as Flux has it.
var cel = &dialect{
	target: "Flux", and: "&&", or: "||", not: "!", notEqual: "!=", null: "null", maxInteger: math.MaxInt64,
	generation:         "metadata.generation",
	statusIsCurrent:    always, // Flux compares status.observedGeneration before it tries any expression.
	conditionIsCurrent: test{text: celIsCurrent, opposite: "!" + celIsCurrent},

	someFormat: "%s.exists(%s,\n  %s)", everyFormat: "%s.all(%s,\n  %s)", oneOfFormat: "%s in [%s]", lowerFormat: "%s.lowerAscii()",
	nonZeroQuantityFormat: `string(%s).matches("^[+-]?[0.]*[1-9]")`,
	conversions:           map[rule.Shape]string{rule.String: "string", rule.Bool: "bool", rule.Int: "int", rule.Uint: "int", rule.Float: "double"},

	quote: celQuote, getOr: celGetOr,
	values: func(at place) string {
		if at.Shape == rule.Map {
			return fmt.Sprintf("%s.map(k, %[1]s[k])", celGetOr(at, "{}"))
		}
		return celGetOr(at, "[]")
	},
	isEmpty: func(at place) test {
		text := celGetOr(at, "null") + " in [null, " + zero(at.Shape) + "]"
		return test{text: text, opposite: "!(" + text + ")"}
	},
}

func celQuote(text string) string { return quote(text, unicodeEscape) }

func celGetOr(at place, fallback string) string {
	path, steps := at.variable, at.steps
	if path == "" && len(steps) > 0 {
		path, steps = steps[0], steps[1:]
	}
	if len(steps) == 0 {
		return path
	}
	for _, name := range steps {
		if isCELName(name) {
			path += ".?" + name
		} else {
			path += "[?" + celQuote(name) + "]"
		}
	}
	return path + ".orValue(" + fallback + ")"
}

func isCELName(name string) bool {
	return identifier.MatchString(name) && !slices.Contains(celReserved, name)
}

// fluxEntry returns a kind's entry in healthCheckExprs. Flux takes the first that is true of inProgress, failed and
// current. It waits if none is, or if one gives an error, as it does on an object that has no status yet.
func fluxEntry(versions []*model.ReadyRule, faults *fault.List) string {
	var t *translator
	var failed, current []test
	for _, ready := range versions {
		t = newTranslator(cel, ready, faults)
		when, failWhen, in := ready.Rule.When, ready.Rule.FailWhen, t.object(proven)
		failed = append(failed, t.anyOf(t.object(provenFailure), failWhen).test)
		current = append(current, t.all(t.holds(in, t.allOf(in, when)), not(t.anyOf(t.object(apparent), failWhen).test)))
	}
	if t.ready.Group == "batch" && t.ready.Kind == "Job" {
		faults.Warn(t.ready.At(0), "Flux uses its own check for a Job, unless the Kustomization has a service account or a kubeConfig",
			"leave Job out with --kinds, or set spec.serviceAccountName")
	}
	named := slices.Min(each(versions, func(r *model.ReadyRule) string { return apiVersion(r.Group, r.Version) })) // Flux reads only its group.
	entry := fmt.Sprintf("- apiVersion: %q\n  kind: %q\n  inProgress: has(metadata.deletionTimestamp)", named, t.ready.Kind)
	add := func(key string, tests []test) {
		highest := tests[len(tests)-1]
		text := highest.text
		for i, ready := range versions {
			if tests[i] != highest {
				text = fmt.Sprintf("apiVersion == %q ?\n%s\n: %s", apiVersion(ready.Group, ready.Version), indent(tests[i].text), hang(text))
			}
		}
		if len(text) > maxCELSize {
			t.refuse(0, "use fewer terms", "its expression is longer than CEL's limit of %d characters", maxCELSize)
		}
		entry += "\n" + indent(block(key, text))
	}
	if t.any(failed...) != never {
		add("failed", failed)
	}
	add("current", current)
	return entry
}

// checkVariable looks at a top-level field that a term reads. It is a variable in Flux, and CEL cannot ask whether one exists.
func (t *translator) checkVariable(in scope, path *rule.Path, mayHoldOnZero bool) {
	if t.dialect != cel || in.depth > 0 || path == nil || len(path.Steps) == 0 || slices.ContainsFunc([]string{"metadata", "spec", "status"}, path.Under) {
		return
	}
	if name := path.Steps[0]; !isCELName(name.Text) || slices.Contains(celTypes, name.Text) {
		t.refuse(name.Offset, testAnother, "the top-level field %q cannot be a variable in CEL", name.Text)
	} else if mayHoldOnZero || in.mode != proven {
		t.faults.Warn(t.ready.At(name.Offset), fmt.Sprintf("Flux waits for as long as a %s lacks the top-level field %q", t.ready.Kind, name.Text),
			"unless it is always there, "+testAnother)
	}
}
