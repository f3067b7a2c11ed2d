package verdict

import (
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// Not swaps yes and no. A verdict that is neither stays as it is.
func Not(v Verdict) Verdict {
	switch v = v.forNegative(); v.Outcome {
	case Holds:
		return NotYet("it holds, want it not to")
	case Undecided:
		v.Reason = v.Doubt.Text // The rest says what the condition wants, which is now the opposite.
		if v.Doubt.Kind != Unevaluable {
			v.Reason += "; " + ignoreGenerationHint
		}
		return v
	case Pending, Failed:
		return Yes()
	default:
		return v
	}
}

// forNegative returns v for a caller that would pass on a no. A no that may have meant yes is undecided there.
func (v Verdict) forNegative() Verdict {
	if v.mayMeanYes && (v.Outcome == Pending || v.Outcome == Failed) {
		return CannotEvaluate("%s", v.Reason).Named(v.Name)
	}
	return v
}

// ForNegative adapts checks to a caller that would pass on a no, as None and Never do.
func ForNegative(checks []Check) []Check {
	adapted := make([]Check, len(checks))
	for i, check := range checks {
		adapted[i] = func(obj object.Object) Verdict { return check(obj).forNegative() }
	}
	return adapted
}

// AnyOf holds if one of the verdicts does, and has failed if all have.
func AnyOf(verdicts []Verdict) Verdict {
	combined := Verdict{Outcome: Failed, Name: "any of"}
	reasons := make([]string, len(verdicts))
	for i, v := range verdicts {
		if v.Holds() {
			return v
		}
		if combined.Outcome.Worse(v.Outcome) {
			combined.Outcome = v.Outcome
		}
		reasons[i] = v.String()
		combined.Messages = append(combined.Messages, v.Messages...)
		combined.Conditions = append(combined.Conditions, v.Conditions...)
		combined.Doubt = graver(combined.Doubt, v.Doubt)
		combined.mayMeanYes = combined.mayMeanYes || v.mayMeanYes
	}
	combined.Reason = strings.Join(reasons, " | ")
	return combined
}

// Check is a condition without its type parameter, so that the helpers are compiled once and not
// for each kind.
type Check func(object.Object) Verdict

// Judgement is the combined result of a call's conditions, each of which gives a Verdict.
type Judgement struct {
	Outcome Outcome
	Unmet   []Verdict
}

// Only returns the judgement of a single verdict that does not hold.
func Only(v Verdict) Judgement { return Judgement{Outcome: v.Outcome, Unmet: []Verdict{v}} }

// Holds reports whether every condition does.
func (j Judgement) Holds() bool { return j.Outcome == Holds }

// Final returns the verdict that ended a Failed or Broken judgement.
func (j Judgement) Final() Verdict { return j.Unmet[len(j.Unmet)-1] }

// Doubt returns the gravest doubt among the verdicts, even if another has decided the outcome.
func (j Judgement) Doubt() Doubt {
	var d Doubt
	for _, v := range j.Unmet {
		d = graver(d, v.Doubt)
	}
	return d
}

// IsUndecidedBy reports whether the outcome is Undecided, and the gravest doubt is of that kind.
func (j Judgement) IsUndecidedBy(kind DoubtKind) bool {
	return j.Outcome == Undecided && j.Doubt().Kind == kind
}

// Judge puts obj to all the checks. It goes on past one that is pending, so that an error can name
// each one that is unmet.
func Judge(obj object.Object, checks []Check) Judgement {
	j := Judgement{Outcome: Holds}
	for _, check := range checks {
		v := check(obj)
		if v.Holds() {
			continue
		}
		j.Unmet = append(j.Unmet, v)
		if v.Outcome.Worse(j.Outcome) {
			j.Outcome = v.Outcome
		}
		if v.Outcome.IsFinal() {
			break
		}
	}
	return j
}
