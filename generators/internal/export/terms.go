package export

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// mode says what is asked of a term. An object has failed if a failWhen term is proven. It is ready if every when term
// is proven, and no failWhen term is apparent.
type mode int

const (
	// apparent means that the term may hold on the object as it stands.
	apparent mode = iota
	// proven means that it holds, and rests on no status that is stale or empty.
	proven
	// provenFailure is proven for failWhen, where a condition left over from an older generation proves nothing.
	provenFailure
)

// translator turns one rule's terms into tests.
type translator struct {
	*dialect
	ready  *model.ReadyRule
	faults *fault.List
}

// scope is where terms look: at the object, or at an entry of one of its lists or maps.
type scope struct {
	root place
	mode mode
	// depth counts the all(…) and any(…) around the terms, and inStatus says that the outermost is in the status.
	depth    int
	inStatus bool
	// isWritten says that the status is known not to be empty.
	isWritten bool
}

// claim is the test of some terms, and what else must be so to prove them. Terms that must all hold share those
// provisos, which so appear once and after them.
type claim struct {
	test
	provisos []test
	// needsWritten says that the test could hold on an empty status, and showsWritten that it could not.
	needsWritten, showsWritten bool
}

func newTranslator(d *dialect, ready *model.ReadyRule, faults *fault.List) *translator {
	t := &translator{dialect: d, ready: ready, faults: faults}
	if ready.Group == "" && ready.Kind == "Pod" {
		t.refuse(0, "leave Pod out with --kinds", "a Pod's status has rules of its own for when it is stale")
	}
	if ready.Object.Obstacle != "" {
		t.refuse(0, "leave it out with --kinds", "its type %s", ready.Object.Obstacle)
	}
	return t
}

// refuse reports what the target cannot express, and returns a stand-in for its test.
func (t *translator) refuse(offset int, remedy, format string, args ...any) test {
	t.faults.Add(t.ready.At(offset), fmt.Sprintf("cannot export Ready of %s to %s: ", t.ready.Kind, t.target)+fmt.Sprintf(format, args...), remedy)
	return never
}

func (t *translator) object(m mode) scope {
	return scope{root: place{JSONType: t.ready.Object}, mode: m}
}

// text quotes a word of the marker.
func (t *translator) text(word rule.Word) string {
	if !utf8.ValidString(word.Text) {
		t.refuse(word.Offset, "use only text that JSON can hold", "%s is not valid UTF-8", word.Source)
	}
	return t.quote(word.Text)
}

// holds is the whole test of a claim.
func (t *translator) holds(in scope, c claim) test { return t.all(c.test, t.isTrusted(in, c)) }

func (t *translator) allOf(in scope, terms []rule.Term) claim {
	var all claim
	all.test = t.all(each(terms, func(term rule.Term) test {
		c := t.term(in, term)
		all.provisos = append(all.provisos, c.provisos...)
		all.needsWritten = all.needsWritten || c.needsWritten
		all.showsWritten = all.showsWritten || c.showsWritten
		in.isWritten = in.isWritten || c.showsWritten
		return c.test
	})...)
	return all
}

func (t *translator) anyOf(in scope, terms []rule.Term) claim {
	some := claim{showsWritten: true}
	some.test = t.any(each(terms, func(term rule.Term) test {
		c := t.term(in, term)
		some.showsWritten = some.showsWritten && (c.showsWritten || c.needsWritten)
		return t.holds(in, c)
	})...)
	return some
}

func (t *translator) term(in scope, term rule.Term) claim {
	switch {
	case term.Form == rule.Condition:
		return t.condition(in, term)
	case term.Form == rule.Field:
		return t.fieldTerm(in, term)
	case term.Path != nil:
		return t.entriesTerm(in, term)
	case term.Form == rule.Any:
		return t.anyOf(in, term.Terms)
	default:
		return t.allOf(in, term.Terms)
	}
}

func (in scope) isInStatus(path *rule.Path) bool {
	return in.inStatus || in.depth == 0 && path.Under("status")
}

func (t *translator) entriesTerm(in scope, term rule.Term) claim {
	t.checkVariable(in, term.Path, false)
	collection, ok := t.follow(in, term.Path)
	if !ok || !t.isReadable(collection.place, term.Path.String(), term.Path.Offset) {
		return claim{test: never}
	}
	entry := place{variable: "e" + strconv.Itoa(in.depth+1), JSONType: collection.Elem()}
	if collection.Shape == rule.List && entry.Shape == rule.Uint && entry.Bits == 8 {
		return claim{test: t.refuse(term.Path.Offset, "test only whether it is set", "JSON has the bytes of %s as one string", term.Path)}
	}
	inner := scope{root: entry, mode: in.mode, depth: in.depth + 1, inStatus: in.isInStatus(term.Path), isWritten: in.isWritten || in.isInStatus(term.Path)}
	holds := t.holds(inner, t.allOf(inner, term.Terms))
	if term.Form == rule.Any {
		return claim{test: t.quantify(t.someFormat, collection.place, entry.variable, holds), showsWritten: inner.inStatus}
	}
	return claim{test: t.all(not(t.isEmpty(collection.place)), t.quantify(t.everyFormat, collection.place, entry.variable, holds)), showsWritten: inner.inStatus}
}
