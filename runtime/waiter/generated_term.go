package waiter

import "github.com/waiter-gen/waiter-gen/runtime/internal/readiness"

// Term is one term of a declared state. Later output gives the rule as text to [ObjectInState].
//
// Deprecated: Only the first release's output uses it. Run waiter-gen again.
type Term struct{ term readiness.GeneratedTerm }

// ConditionTerm is the term "Available=True".
//
// Deprecated: Only the first release's output uses it. Run waiter-gen again.
func ConditionTerm(conditionType, status string) Term {
	return Term{readiness.GeneratedTerm{ConditionType: conditionType, Status: status}}
}

// FieldTerm is a term such as ".status.readyReplicas>=3". It is for generated code, which has
// already worked out whether it holds. The operand is a path with a leading dot or a Go literal;
// with no operator, the term says that the field is set.
//
// Deprecated: Only the first release's output uses it. Run waiter-gen again.
func FieldTerm(holds bool, path, operator, operand string) Term {
	return Term{readiness.GeneratedTerm{Holds: holds, Path: path, Operator: operator, Operand: operand}}
}

func appendTerms(unwrapped []readiness.GeneratedTerm, terms []Term) []readiness.GeneratedTerm {
	for _, t := range terms {
		unwrapped = append(unwrapped, t.term)
	}
	return unwrapped
}
