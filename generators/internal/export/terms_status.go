package export

import (
	"slices"

	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// maxStatusFields bounds the test for an empty status. A few nested structs can have any number of fields.
const maxStatusFields = 1000

// status refuses a status whose staleness the JSON does not show.
func (t *translator) status() place {
	status, _ := t.object(proven).root.field("status")
	t.isReadable(status, ".status", 0)
	t.member(status, ".status", "observedGeneration", 0, rule.Int, rule.Uint)
	return status
}

// isTrusted tests that a claim rests on no status that is stale or empty.
func (t *translator) isTrusted(in scope, c claim) test {
	if in.mode == apparent || !c.needsCurrent {
		return always
	}
	status := t.status()
	tests := []test{t.statusIsCurrent()}
	observed, hasObserved := status.field("observedGeneration")
	if c.needsCurrentList {
		list, condition := t.conditions(in, 0)
		stamp, _ := condition.field("observedGeneration")
		newest := t.w.any(
			t.some(list, "c", t.w.compare(t.getOr(stamp, "0"), rule.AtLeast, t.w.generation)),
			t.every(list, "c", t.w.compare(t.getOr(stamp, "0"), rule.Equal, "0")))
		if hasObserved {
			newest = t.w.any(t.w.compare(t.getOr(observed, "0"), rule.AtLeast, "1"), newest)
		}
		tests = append(tests, newest)
	}
	if c.needsWritten && !c.showsWritten && !in.isWritten {
		status.Pointer = false // Go looks through the status's own pointer.
		budget := maxStatusFields
		tests = append(tests, t.isWritten(status, &budget))
	}
	return t.w.all(tests...)
}

// isWritten tests that a value is not its type's zero.
func (t *translator) isWritten(at place, budget *int) test {
	switch *budget--; {
	case *budget < 0:
		return t.refuse(0, "leave it out with --kinds", "its status has more than the limit of %d fields", maxStatusFields)
	case at.Pointer, at.Quantity, at.Shape == rule.Zeroable && at.Obstacle != "":
		return t.isPresent(at)
	case at.UnknownZero, at.Shape == rule.Opaque:
		return never
	case at.Obstacle != "":
		// These are the zeros of IntOrString, Duration and fields with the option "string".
		return not(t.isOneOf(at, t.w.null, "0", "false", `""`, `"0"`, `"0s"`, `"false"`, `"\"\""`))
	case at.Shape != rule.Struct:
		return not(t.isZero(at))
	}
	var tests []test
	for _, name := range at.FieldNames() {
		if field, _ := at.field(name); *budget >= 0 {
			tests = append(tests, t.isWritten(field, budget))
		}
	}
	return t.w.any(tests...)
}

// conditions returns the list in which a scope's conditions are looked up, and an entry of it.
func (t *translator) conditions(in scope, offset int) (list, condition place) {
	holder := in.root
	if in.depth == 0 {
		holder = t.status()
	}
	list, _ = holder.field("conditions")
	if t.isReadable(holder, "what holds the conditions", offset) && t.isReadable(list, "the list of conditions", offset) {
		condition = place{variable: "c", JSONType: list.Elem()}
		t.isReadable(condition, "a condition", offset)
	}
	return list, condition
}

// member is a field that has a meaning by convention. It refuses one of another shape.
func (t *translator) member(holder place, holderName, name string, offset int, shapes ...rule.Shape) (place, bool) {
	member, ok := holder.field(name)
	if ok && (member.Obstacle != "" || !slices.Contains(shapes, member.Shape)) {
		t.refuse(offset, "give it the type that it has in metav1.Condition", "the %s of %s has an unusual type", name, holderName)
	}
	return member, ok
}

func (t *translator) condition(in scope, term *rule.Term) claim {
	list, c := t.conditions(in, term.Type.Offset)
	has := func(name string, words ...rule.Word) test {
		member, _ := t.member(c, "a condition", name, term.Type.Offset, rule.String)
		member.Shape, member.Pointer, member.required = rule.String, false, c.StandardCondition
		return t.equalsOneOf(member, words)
	}
	isType, matches := has("type", term.Type), has("status", term.Status)
	if len(term.Reasons) > 0 {
		matches = t.w.all(matches, has("reason", term.Reasons...))
	}
	stamp, isStamped := t.member(c, "a condition", "observedGeneration", term.Type.Offset, rule.Int, rule.Uint)
	isNegative := term.Operator == rule.NotEqual

	isCurrent := always
	if in.mode == proven && !isNegative && isStamped {
		isCurrent = t.conditionIsCurrent(stamp)
	}
	found := t.some(list, "c", t.w.all(t.w.all(isType, matches), isCurrent))
	if needsCertainty := (in.mode == proven) != isNegative; needsCertainty && !c.StandardCondition {
		// This list may repeat a type. Go takes the newest, so here all of them must agree.
		found = t.w.all(t.some(list, "c", isType), t.every(list, "c", t.w.any(not(isType), t.w.all(matches, isCurrent))))
	}
	if isNegative {
		// A condition that is absent, or left over from an older generation, goes by the newest beside it.
		return claim{test: not(found), needsCurrent: true, needsCurrentList: isStamped, needsWritten: true}
	}
	return claim{test: found, needsCurrent: !isStamped, showsWritten: in.depth == 0}
}
