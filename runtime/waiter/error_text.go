package waiter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// GomegaString keeps Gomega from dumping the fields below the text, which it has already shown.
func (e *Error) GomegaString() string { return "" }

// Error returns a headline and a line for each thing that is known.
func (e *Error) Error() string {
	var b strings.Builder
	headline := fmt.Sprintf("%s %s after %v", e.subject(), cmp.Or(e.phrase, "not "+e.Goal), round(e.Elapsed))
	if e.Cause != nil {
		headline += ": " + e.Cause.Error()
	}
	b.WriteString(text.Line(headline, 2*maxLine))
	line := func(label, content string) {
		if content != "" {
			fmt.Fprintf(&b, "\n  %-8s %s", label+":", text.Line(content, maxLine))
		}
	}
	// The bar keeps quoted text from passing for a line of the error's own.
	quoted := func(lines []string) {
		for _, content := range lines {
			fmt.Fprintf(&b, "\n  %-8s | %s", "", content)
		}
	}

	if e.Cause == nil { // This is a progress report. The final error has the whole message in front.
		line("unmet", text.Join(": ", e.assertion.Condition, e.assertion.Reason))
	} else {
		line("unmet", e.assertion.Condition)
	}
	switch {
	case e.Object != nil:
		object := e.detailed(*e.Object)
		for i := range object.Unmet {
			line("unmet", object.describeUnmet(i, e.Goal))
			quoted(object.quotations[i].lines)
		}
		line("unmet", andMore(object.omitted.unmet))
		line("rule", object.Rule)
		line("blocked", object.describeDeletion())
		line("status", object.describeStatus())
		if e.events == nil {
			line("history", e.describeHistory())
		}
	case !e.Listed && e.Offenders == nil:
		line("seen", "nothing, since no read has succeeded")
	case e.omitCounts, e.events != nil:
	case e.Name != "":
		line("seen", "never; no such object exists")
	case e.Selected == 0 && e.Offenders == nil:
		line("counts", "nothing matched the selector")
	case e.members != "": // Every one of them matches, and a body has judged them.
		line("counts", fmt.Sprintf("%d selected; no change for %v", e.Selected, round(e.Quiet)))
	default:
		line("counts", fmt.Sprintf("%d selected, %d matching; no change for %v", e.Selected, e.Matched, round(e.Quiet)))
	}
	line("met by", e.matches)
	line("objects", e.members)
	for _, event := range e.events {
		line("event", event)
	}
	firstMessages := map[string]string{}
	for _, report := range e.Offenders {
		offender := e.detailed(report).withoutRepeats(firstMessages)
		line("unmet", offender.describe(e.GVK.Kind == ""))
		for i := range offender.Unmet {
			quoted(offender.quotations[i].lines)
		}
	}
	line("unmet", andMore(e.OmittedOffenders))
	for _, rule := range e.offendersRules() {
		line("rule", rule)
	}
	if e.Period > 0 {
		line("period", text.Join("; ", fmt.Sprintf("held for %v of %v", round(e.Held), e.Period), e.periodNote))
	}
	switch {
	case e.LastAPIError == nil, errors.Is(e.Cause, e.LastAPIError):
	case e.Recovered:
		line("api", "earlier: "+e.LastAPIError.Error())
	default:
		line("api", e.LastAPIError.Error())
	}
	line("hint", e.hint)
	if e.Polling {
		line("reading", "by polling, for lack of a watch; a brief state may have been missed")
	}
	e.writeRootCauses(&b)
	line("unread", e.Unread)
	for _, evidence := range e.Evidence {
		line("also", evidence)
	}
	return b.String()
}

func (e *Error) subject() string {
	kind := cmp.Or(e.GVK.Kind, "object")
	switch {
	case e.Name != "":
		return kind + " " + qualifiedName(e.Namespace, e.Name)
	case e.Selector == "":
		if e.listAll {
			return "objects"
		}
		return "collected objects"
	case e.Namespace == "":
		return fmt.Sprintf("%s set (%s)", kind, e.Selector)
	default:
		return fmt.Sprintf("%s set in %s (%s)", kind, e.Namespace, e.Selector)
	}
}

// offendersRules gives each Ready rule once, with its kind if there may be several.
func (e *Error) offendersRules() []string {
	var rules []string
	for _, offender := range e.Offenders {
		rule := offender.Rule
		if e.GVK.Kind == "" {
			rule = text.Join(": ", offender.Kind, rule)
		}
		if offender.Rule != "" && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (e *Error) describeHistory() string {
	parts := []string{"no change for " + round(e.Quiet).String()}
	// If the line is too long, drop the oldest transitions.
	room := maxLine - 70
	omitted := e.omittedTransitions
	for i := len(e.History) - 1; i >= 0; i-- {
		part := fmt.Sprintf("+%.1fs %s", e.History[i].After.Seconds(), e.History[i].Change)
		if room -= len(part) + len("; "); room < 0 {
			omitted += i + 1
			break
		}
		parts = append([]string{part}, parts...)
	}
	if omitted > 0 {
		parts = append(parts, fmt.Sprint(omitted, " more not shown"))
	}
	return strings.Join(parts, "; ")
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("and %d more", n)
}

func (r *detailedReport) describeUnmet(i int, goal string) string {
	u := r.Unmet[i]
	if q, ok := r.quotations[i]; ok {
		u.Reason = q.reason
	}
	return u.describe(goal)
}

func (u Unmet) describe(goal string) string {
	if u.Condition == goal && u.Reason != "" {
		return u.Reason
	}
	return verdict.Verdict{Name: u.Condition, Reason: u.Reason}.String()
}

func (r *detailedReport) describe(withKind bool) string {
	name := qualifiedName(r.Namespace, r.Name)
	if withKind {
		name = text.Join(" ", r.Kind, name)
	}
	var reasons []string
	for i := range r.Unmet {
		reasons = append(reasons, r.describeUnmet(i, "Ready"))
	}
	return text.Join(": ", name, text.Join("; ", append(reasons, andMore(r.omitted.unmet), r.describeDeletion())...))
}

// withoutRepeats cuts the message of each assertion that an earlier offender has failed too down to what differs.
func (r *detailedReport) withoutRepeats(firstMessages map[string]string) *detailedReport {
	r.Unmet = slices.Clone(r.Unmet)
	for i, u := range r.Unmet {
		switch first, seen := firstMessages[u.Condition]; {
		case !r.hasMessage:
		case !seen:
			firstMessages[u.Condition] = u.Reason
		default:
			r.Unmet[i] = Unmet{Reason: text.Join(", but with ", "as above", whatDiffers(strings.Fields(u.Reason), strings.Fields(first)))}
			if len(firstMessages) > 1 {
				r.Unmet[i].Condition = u.Condition
			}
		}
	}
	return r
}

func whatDiffers(words, others []string) string {
	const maxDifference = 60
	for len(words) > 0 && len(others) > 0 && words[0] == others[0] {
		words, others = words[1:], others[1:]
	}
	for len(words) > 1 && len(others) > 0 && words[len(words)-1] == others[len(others)-1] {
		words, others = words[:len(words)-1], others[:len(others)-1]
	}
	return text.Line(strings.Join(words, " "), maxDifference)
}

func (r *detailedReport) describeDeletion() string {
	switch {
	case !r.Terminating:
		return ""
	case len(r.Finalizers) == 0:
		return "terminating, with no finalizers"
	}
	list := func(field string, names []string, omitted int) string {
		if len(names) == 0 {
			return ""
		}
		return field + " " + text.List(names, ", ", maxLine/2-50, omitted)
	}
	split := max(len(r.Finalizers)-r.specFinalizers, 0)
	return "terminating, held by " + text.Join(" and by ",
		list("finalizers", r.Finalizers[:split], r.omitted.finalizers), list("spec.finalizers", r.Finalizers[split:], r.omitted.specFinalizers))
}

func (r *detailedReport) describeStatus() string {
	var generation, observed, phase string
	if r.Generation != 0 {
		generation = fmt.Sprint("generation ", r.Generation)
	}
	if r.Status.ObservedGeneration != 0 {
		observed = fmt.Sprint("observed ", r.Status.ObservedGeneration)
	}
	if r.Status.Phase != "" {
		phase = "phase " + r.Status.Phase
	}
	conditions := make([]string, len(r.Status.Conditions))
	for i, c := range r.Status.Conditions {
		conditions[i] = c.Type + "=" + string(c.Status)
		if slices.Contains(r.stale, c.Type) {
			conditions[i] += fmt.Sprintf("(observed %d)", c.ObservedGeneration)
		}
	}
	return text.Join("; ", text.Join(", ", generation, observed), phase, text.List(conditions, " ", conditionsRoom, r.omitted.conditions))
}

func qualifiedName(namespace, name string) string { return text.Join("/", namespace, name) }

// round keeps as many digits as a reader can use.
func round(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	default:
		return d.Round(time.Millisecond)
	}
}
