package waiter

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// judgedObject is an object with what the conditions made of it.
type judgedObject struct {
	obj Object
	verdict.Judgement
}

// report describes an object, with long text and lists cut short. seenToChange holds types of
// conditions, the latest last.
func (c *call) report(kind string, m judgedObject, seenToChange ...string) detailedReport {
	short := func(s string) string { return text.Line(s, maxName) }
	view := c.status(m.obj)
	r := detailedReport{ObjectReport: ObjectReport{
		Kind: short(kind), Namespace: short(m.obj.GetNamespace()), Name: short(m.obj.GetName()),
		UID: m.obj.GetUID(), Generation: m.obj.GetGeneration(), Terminating: m.obj.GetDeletionTimestamp() != nil,
		Status: StatusSummary{ObservedGeneration: view.ObservedGeneration, Phase: short(view.Phase)},
	}}
	for _, condition := range conditionsToShow(view, m.Unmet, seenToChange) {
		if condition.ObservedGeneration != 0 && view.IsStale(condition) {
			r.stale = append(r.stale, short(condition.Type))
		}
		r.Status.Conditions = append(r.Status.Conditions, metav1.Condition{
			Type: short(condition.Type), Status: metav1.ConditionStatus(short(string(condition.Status))), Reason: short(condition.Reason),
			Message: short(condition.Message), ObservedGeneration: condition.ObservedGeneration,
		})
	}
	r.omitted.conditions = len(view.Conditions) - len(r.Status.Conditions)
	for i, v := range head(m.Unmet, maxItems) {
		if q := quote(v); q.lines != nil && len(r.quotations) < maxQuotations {
			if r.quotations == nil {
				r.quotations = map[int]quotation{}
			}
			r.quotations[i] = q
		}
		r.isFromMatcher = r.isFromMatcher || v.IsMatcher
		r.hasMessage = r.hasMessage || v.Messages != nil
		r.Rule = cmp.Or(r.Rule, text.Line(v.Rule, maxReason))
		r.Unmet = append(r.Unmet, Unmet{Condition: short(v.Name), Reason: text.Line(v.Reason, maxReason)})
	}
	r.omitted.unmet = len(m.Unmet) - len(r.Unmet)
	r.owners = slices.Clone(head(m.obj.GetOwnerReferences(), maxItems))
	var inSpec []string
	if r.Terminating {
		inSpec = object.SpecFinalizers(m.obj)
	}
	r.specFinalizers = min(len(inSpec), maxItems)
	r.omitted.specFinalizers = len(inSpec) - r.specFinalizers
	r.omitted.finalizers = max(len(m.obj.GetFinalizers())-maxItems, 0)
	for _, finalizer := range slices.Concat(head(m.obj.GetFinalizers(), maxItems), head(inSpec, maxItems)) {
		r.Finalizers = append(r.Finalizers, short(finalizer))
	}
	return r
}

// offender is an object that stands in the way of a wait on a set.
type offender struct {
	call                  *call
	kind, namespace, name string
	judgedObject
}

func (c *call) offender(kind string, m judgedObject) offender {
	return offender{call: c, kind: kind, namespace: m.obj.GetNamespace(), name: m.obj.GetName(), judgedObject: m}
}

func missingOffender(kind, namespace, name, reason string) offender {
	return offender{kind: kind, namespace: namespace, name: name, judgedObject: judgedObject{Judgement: unmetBecause(reason)}}
}

func unmetBecause(reason string) verdict.Judgement {
	return verdict.Only(verdict.Verdict{Outcome: verdict.Pending, Reason: reason})
}

func compareOffenders(a, b offender) int {
	return cmp.Or(cmp.Compare(one(b.Outcome.IsFinal()), one(a.Outcome.IsFinal())),
		cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

// setOffenders sorts the offenders and reports the first of them.
func (e *Error) setOffenders(offenders []offender) {
	slices.SortFunc(offenders, compareOffenders)
	shown := head(offenders, maxOffenders)
	if e.listAll {
		shown = offenders
	}
	quoted := false
	for _, o := range shown {
		if o.obj != nil {
			report := o.call.report(o.kind, o.judgedObject)
			if quoted {
				report.quotations = nil // The others would say much the same.
			}
			quoted = quoted || report.quotations != nil
			e.Offenders = append(e.Offenders, e.keepDetails(report))
			continue
		}
		e.Offenders = append(e.Offenders, ObjectReport{
			Kind: o.kind, Namespace: o.namespace, Name: text.Line(o.name, maxName),
			Unmet: []Unmet{{Reason: text.Line(o.Unmet[0].Reason, maxReason)}},
		})
	}
	e.OmittedOffenders = len(offenders) - len(e.Offenders)
}
