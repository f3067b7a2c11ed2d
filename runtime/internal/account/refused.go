package account

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// refusal is a request that did not do what it asked for.
type refusal struct {
	*call
	why string
	// overcome says that the actor got its way later.
	overcome bool
	// outside says that it is not in the test's namespaces.
	outside bool
}

// refusals returns them in order, without the reads that the polled part tells.
func (a *Account) refusals() []refusal {
	stored := map[writer][]*call{}
	for _, c := range filter(a.calls, (*call).stored) {
		stored[writerOf(c)] = append(stored[writerOf(c)], c)
	}
	lastAccepted := map[writer]map[string]time.Time{}
	isOvercome := func(c *call) bool {
		w := writerOf(c)
		if lastAccepted[w] == nil {
			lastAccepted[w] = map[string]time.Time{}
			for _, accepted := range stored[w] {
				for _, aim := range []string{"", string(accepted.Verb), aimOf(accepted)} {
					lastAccepted[w][aim] = accepted.Start
				}
			}
		}
		switch {
		case c.Code == http.StatusConflict && c.Verb == traffic.Create: // It has gone on with the object that exists.
			return lastAccepted[w][""].After(c.Start)
		case c.Code == http.StatusConflict: // It has read the object anew, and so sends something else.
			return lastAccepted[w][string(c.Verb)].After(c.Start)
		default:
			return lastAccepted[w][aimOf(c)].After(c.Start)
		}
	}
	// standing counts the conflicts, and the reads that were told to wait.
	standing := map[writer]int{}
	for _, c := range a.calls {
		if c.Code == http.StatusConflict && !isOvercome(c) || c.Code == http.StatusTooManyRequests && !c.Verb.Writes() {
			standing[writerOf(c)]++
		}
	}
	var refusals []refusal
	// storedLast has who made each object's latest write so far.
	storedLast := map[nameKey]string{}
	for _, c := range a.calls {
		r := refusal{call: c}
		switch {
		case c.stored():
			storedLast[keyOf(c.subject)] = c.Actor
			r.why = describeIgnored(c)
		case c.End.IsZero():
			if waited := a.traffic.At.Sub(c.Start); c.Verb.Writes() && waited > time.Second {
				r.why = "no answer after " + describeDuration(waited)
			}
		case !c.Verb.Writes() && (c.foundNothing() || c.wasGivenUp() || c.Code == http.StatusGone || a.isPolled(c)):
		case !c.Verb.Writes() && c.Code == http.StatusTooManyRequests && standing[writerOf(c)] < loopLength: // client-go tries again.
		case c.refusal != nil, c.Err != nil:
			r.why = a.describeError(c)
			// A controller whose cache is behind collides with its own last write, and then finds nothing left to do.
			isLag := c.Code == http.StatusConflict && !c.isTests() && storedLast[keyOf(c.subject)] == c.Actor && standing[writerOf(c)] < loopLength
			r.overcome = isLag || c.Verb.Writes() && isOvercome(c)
		}
		if r.why != "" {
			refusals = append(refusals, r)
		}
	}
	for _, c := range a.refusedOutside {
		refusals = append(refusals, refusal{call: c, why: a.describeError(c), outside: true})
	}
	return refusals
}

// aimOf is alike for writes of one object that ask for the same.
func aimOf(c *call) string {
	if c.sent == nil || c.Verb != traffic.Update && c.Verb != traffic.Patch {
		return string(c.Verb)
	}
	content := maps.Clone(c.sent.Object)
	if metadata, ok := content["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		maps.DeleteFunc(metadata, func(key string, _ any) bool { return key == "generation" || slices.Contains(bookkeeping, key) })
		content["metadata"] = metadata
	}
	if c.Verb == traffic.Update && c.Subresource == "" {
		delete(content, "status")
	}
	aim, _ := json.Marshal(content) // It has come from JSON.
	return string(aim)
}

// writer is an actor and what it writes.
type writer struct {
	actor       string
	key         nameKey
	subresource string
}

func writerOf(c *call) writer {
	key := keyOf(c.subject)
	if c.sent != nil && c.Verb == traffic.Create && c.sent.GetName() == "" {
		key.name = c.sent.GetGenerateName()
	}
	return writer{c.Actor, key, c.Subresource}
}

// routine names a refusal that is part of working with the API, or returns "".
func (r refusal) routine() string {
	switch {
	case r.refusal == nil:
		return ""
	case r.Verb == traffic.Delete && r.Code == http.StatusNotFound:
		return `"not found"`
	case r.refusal.Reason == metav1.StatusReasonConflict && r.overcome:
		return "conflict"
	case r.refusal.Reason == metav1.StatusReasonAlreadyExists && r.overcome:
		return `"already exists"`
	case r.Code == http.StatusTooManyRequests && r.overcome:
		return `"too many requests"`
	default:
		return ""
	}
}

// loopLength is the number of like writes from which they are taken for a loop.
const loopLength = 5

var incidental = regexp.MustCompile(`\d+`)

// refusalLines has a line for each kind of refusal, with those that still stand first.
type refusalLines struct {
	// ignored are the writes that were accepted only in part.
	refused, ignored []string
	// routine counts those that are part of working with the API.
	routine string
	// explain says that one of them may well be why the test failed.
	explain bool
}

func (a *Account) describeRefusals() (lines refusalLines) {
	groups := groupBy(a.refusals(), func(r refusal) string {
		if r.refusal == nil && r.Err != nil && !r.wasGivenUp() {
			return "no answer" // A server that has gone costs one line.
		}
		why := strings.ReplaceAll(r.why, cmp.Or(r.subject.Name, "\x00"), "")
		return fmt.Sprint(r.Actor, r.Verb, r.GroupResource(), r.Subresource, r.routine(), r.outside, incidental.ReplaceAllString(why, ""))
	})
	slices.SortStableFunc(groups, func(x, y []refusal) int {
		return cmp.Or(last(x).rank()-last(y).rank(), last(y).Start.Compare(last(x).Start))
	})
	var usual []refusal
	for _, group := range groups {
		final := last(group)
		switch {
		case final.routine() != "":
			usual = append(usual, group...)
		case final.stored():
			lines.ignored = append(lines.ignored, a.describeRefusal(group))
		default:
			lines.refused = append(lines.refused, a.describeRefusal(group))
		}
		// A test may well expect a refusal of its own request, and go on.
		isPast := final.isTests() && final.End.Before(a.test.LastPassing) && len(group) == 1
		lines.explain = lines.explain || final.routine() == "" && final.rank() <= 1 && !isPast
	}
	var counts []string
	for _, group := range groupBy(usual, refusal.routine) {
		counts = append(counts, group[0].routine()+" "+times(len(group)))
	}
	if counts != nil {
		lines.routine = "routine refusals: " + strings.Join(counts, ", ")
	}
	return lines
}

// rank is lower for what is more likely the cause.
func (r refusal) rank() int {
	switch {
	case r.overcome:
		return 3
	case r.IsEvent(), r.outside:
		return 2
	case r.Code == http.StatusConflict:
		return 1
	default:
		return 0
	}
}

func (a *Account) describeRefusal(group []refusal) string {
	final := last(group)
	when := "at " + a.offset(final.Start)
	if len(group) > 1 {
		when = times(len(group))
	}
	if final.overcome && final.Code != http.StatusConflict {
		when += ", and accepted later"
	}
	request := a.describeRequest(final.call)
	if others := len(groupBy(group, func(r refusal) traffic.Target { return r.subject })) - 1; others > 0 {
		request += fmt.Sprintf(" and %d more", others)
	}
	return fmt.Sprintf("%s, %s: %s: %s", final.Actor, when, request, final.why)
}

// compositeValue matches the copy of a whole field that validation puts before its complaint.
var compositeValue = regexp.MustCompile(`^Invalid value: [\w.&*]*[{\[].*?[}\]]: `)

// describeError says why a call has no good answer, or returns "".
func (a *Account) describeError(c *call) string {
	switch {
	case c.refusal != nil && c.HoldsSecret() && c.Verb.Writes():
		return describeWithoutValues(c)
	case c.refusal != nil:
		return a.secrets.hide(describeStatus(c.refusal))
	case c.wasGivenUp():
		return "the client gave up after " + describeDuration(c.End.Sub(c.Start)) + " without an answer"
	case c.Err != nil && c.Code != 0:
		return "the answer broke off: " + a.secrets.hide(c.Err.Error())
	case c.Err != nil:
		return "no answer: " + a.secrets.hide(c.Err.Error())
	case c.undecoded != nil:
		return c.describeUndecoded()
	default:
		return ""
	}
}

func describeStatus(s *metav1.Status) string {
	switch {
	case s.Reason == metav1.StatusReasonAlreadyExists && !strings.HasPrefix(s.Message, "object is being deleted"):
		return "already exists"
	case s.Reason == metav1.StatusReasonConflict && strings.Contains(s.Message, "the object has been modified"):
		return "conflict: the object has been modified since it was read"
	case s.Reason != metav1.StatusReasonInvalid || s.Details == nil || len(s.Details.Causes) == 0:
		return s.Message
	}
	var complaints []string
	for _, cause := range s.Details.Causes {
		complaints = append(complaints, text.Join(": ", strings.TrimPrefix(cause.Field, "<nil>"), compositeValue.ReplaceAllString(cause.Message, "")))
	}
	return strings.Join(slices.Compact(complaints), "; ")
}

// deniedByRBAC matches a whole message of the authorizer, which has not seen the body.
var deniedByRBAC = regexp.MustCompile(`^\S+( "[^"]*")? is forbidden: User "[^"]*" cannot \w+ resource "[^"]*" in API group "[^"]*" (in the namespace "[^"]*"|at the cluster scope)$`)

// describeWithoutValues is for a Secret. A message may quote any of its values, in any form.
func describeWithoutValues(c *call) string {
	s := c.refusal
	reason := cmp.Or(string(s.Reason), http.StatusText(c.Code))
	var fields []string
	if s.Details != nil {
		for _, cause := range s.Details.Causes {
			fields = append(fields, text.Join(" ", cause.Field, "("+string(cause.Type)+")"))
		}
	}
	switch {
	case deniedByRBAC.MatchString(s.Message):
		return s.Message
	case s.Reason == metav1.StatusReasonAlreadyExists:
		return "already exists"
	case s.Reason == metav1.StatusReasonNotFound && s.Details != nil:
		return fmt.Sprintf("%s %q not found", s.Details.Kind, s.Details.Name)
	default:
		return text.Join(": ", reason, strings.Join(fields, ", ")) + " (the message is hidden, since it may quote the Secret)"
	}
}

// repeatsRefusal reports whether an Event only passes on what the server said.
func (a *Account) repeatsRefusal(message string) bool {
	const enough = 120 // An Event's message may have been cut.
	return slices.ContainsFunc(a.calls, func(c *call) bool {
		return c.refusal != nil && c.Verb.Writes() && c.Code != http.StatusConflict &&
			strings.Contains(message, c.refusal.Message[:min(len(c.refusal.Message), enough)])
	})
}

// describeIgnored finds the ways in which the server accepts a write, and silently keeps less than it was sent.
func describeIgnored(c *call) string {
	if c.sent == nil || len(c.objects) != 1 || !isWholeObject(c, c.objects[0]) || c.Verb == traffic.Delete {
		return ""
	}
	stored := c.objects[0]
	section := "spec"
	if c.Subresource == "status" {
		section = "status"
	}
	compare := func(section string) []difference {
		return appendDifferences(nil, []string{section}, c.sent.Object[section], stored.Object[section])
	}
	hasContent := func(d difference) bool { return !isEmptyValue(d.before) && !strings.HasPrefix(last(d.path), "$") }
	if !source.IsBuiltIn(c.Group) {
		if lost := filter(compare(section), func(d difference) bool { return d.after == nil && hasContent(d) }); len(lost) > 0 {
			return "accepted without " + describePaths(lost) + ", which the CRD may lack"
		}
	}
	if c.Subresource == "status" && (c.Verb == traffic.Patch || c.sent.GetResourceVersion() != "") {
		lost := filter(compare("metadata"), func(d difference) bool {
			return hasContent(d) && len(d.path) > 1 && slices.Contains([]string{"labels", "annotations", "finalizers"}, d.path[1])
		})
		if len(lost) > 0 {
			return "accepted without " + describePaths(lost) + ", which a write to the status does not change"
		}
	}
	isNoOp := c.Verb == traffic.Update && c.sent.GetResourceVersion() == stored.GetResourceVersion() && !c.removes(stored)
	if c.Subresource == "" && isNoOp && slices.ContainsFunc(compare("status"), hasContent) {
		return "accepted without its status, which only a write to the status subresource changes"
	}
	return ""
}

func describePaths(differences []difference) string {
	var paths []string
	for _, d := range differences {
		paths = append(paths, describePath(d.path))
	}
	return text.List(paths, ", ", 120, 0)
}

// isEmptyValue is true of what a Go type without omitempty sends for a field that is not set.
func isEmptyValue(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		for _, member := range value {
			if !isEmptyValue(member) {
				return false
			}
		}
		return true
	default:
		return isZero(value)
	}
}
