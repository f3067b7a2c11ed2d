package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// maxStatusFields bounds the test for an empty status. A few nested structs can have any number of fields.
const maxStatusFields = 1000

func (t *translator) status() place {
	status, _ := t.object(proven).root.field("status")
	return status
}

// isStatusCurrent refuses a status whose staleness the JSON does not show.
func (t *translator) isStatusCurrent() test {
	t.isReadable(t.status(), ".status", 0)
	t.member(t.status(), ".status", "observedGeneration", 0, rule.Int, rule.Uint)
	return t.statusIsCurrent
}

// isTrusted tests that a claim rests on no status that is stale or empty.
func (t *translator) isTrusted(in scope, c claim) test {
	if in.mode == apparent {
		return always
	}
	if c.needsWritten && !c.showsWritten && !in.isWritten {
		status, budget := t.status(), maxStatusFields
		status.Pointer = false // Go looks through the status's own pointer.
		c.provisos = append(c.provisos, t.isWritten(status, &budget))
	}
	return t.all(c.provisos...)
}

// isWritten tests that a value is not its type's zero.
func (t *translator) isWritten(at place, budget *int) test {
	switch *budget--; {
	case *budget < 0:
		return t.refuse(0, "leave it out with --kinds", "its status has more than the limit of %d fields", maxStatusFields)
	case at.Pointer, at.Quantity, at.Shape == rule.Zeroable && at.Obstacle != "":
		return t.isPresent(at)
	case at.Obstacle != "", at.Shape == rule.Opaque: // Its zero may be any text, as an enum's is "Unknown".
		return never
	case at.Shape != rule.Struct:
		return not(t.isZero(at))
	}
	var tests []test
	for _, name := range at.FieldNames() {
		if field, _ := at.field(name); *budget >= 0 {
			tests = append(tests, t.isWritten(field, budget))
		}
	}
	return t.any(tests...)
}

// member is a field that has a meaning by convention. It refuses one of another shape.
func (t *translator) member(holder place, holderName, name string, offset int, shapes ...rule.Shape) (place, bool) {
	member, ok := holder.field(name)
	if ok && (member.Obstacle != "" || !slices.Contains(shapes, member.Shape)) {
		t.refuse(offset, "give it the type that it has in metav1.Condition", "the %s of %s has an unusual type", name, holderName)
	}
	return member, ok
}

func (t *translator) condition(in scope, term rule.Term) claim {
	holder, offset, isCurrent := in.root, term.Type.Offset, t.isStatusCurrent()
	if in.depth == 0 {
		holder = t.status()
	}
	list, _ := holder.field("conditions")
	if !t.isReadable(holder, "what holds the conditions", offset) || !t.isReadable(list, "the list of conditions", offset) {
		return claim{test: never}
	}
	c := place{variable: "c", JSONType: list.Elem()}
	t.isReadable(c, "a condition", offset)
	some := func(holds test) test { return t.quantify(t.someFormat, list, "c", holds) }
	every := func(holds test) test { return t.quantify(t.everyFormat, list, "c", holds) }
	member := func(name string) place {
		t.member(c, "a condition", name, offset, rule.String)
		return c.step(name, model.JSONType{Shape: rule.String})
	}
	isType := t.compare(t.get(member("type")), rule.Equal, t.text(term.Type))
	matches := t.compare(fmt.Sprintf(t.lowerFormat, t.getOr(member("status"), `""`)), rule.Equal, t.quote(strings.ToLower(term.Status.Text)))
	if c.StandardCondition {
		isType, matches = t.compare("c.type", rule.Equal, t.text(term.Type)), t.compare("c.status", rule.Equal, t.text(term.Status))
	}
	if len(term.Reasons) > 0 {
		hasReason, _ := t.equalsOneOf(member("reason"), term.Reasons)
		matches = t.all(matches, hasReason)
	}
	isNegative := term.Operator == rule.NotEqual
	switch stamp, isStamped := t.member(c, "a condition", "observedGeneration", offset, rule.Int, rule.Uint); {
	case !isStamped, in.mode == apparent:
	case isNegative: // A condition that is absent goes by the newest beside it. In when, so does one that is left over.
		unstamped := every(t.compare(t.getOr(stamp, "0"), rule.Equal, "0"))
		if observed, ok := t.status().field("observedGeneration"); ok {
			unstamped = t.any(t.compare(t.getOr(observed, "0"), rule.AtLeast, "1"), unstamped)
		}
		isCurrent = t.any(some(t.compare(t.getOr(stamp, "0"), rule.AtLeast, t.generation)), t.all(isCurrent, unstamped))
		if in.mode == provenFailure {
			matches = t.any(matches, not(t.conditionIsCurrent))
		}
	default:
		isCurrent, matches = always, t.all(matches, t.conditionIsCurrent)
	}
	found := some(t.all(isType, matches))
	if needsCertainty := (in.mode == apparent) == isNegative; needsCertainty && !c.StandardCondition {
		// This list may repeat a type. Go takes the newest, so here all of them must agree.
		found = t.all(some(isType), every(t.any(not(isType), matches)))
	}
	if isNegative {
		return claim{test: not(found), provisos: []test{isCurrent}, needsWritten: true}
	}
	return claim{test: found, provisos: []test{isCurrent}, showsWritten: in.depth == 0}
}
