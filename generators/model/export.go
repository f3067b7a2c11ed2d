package model

import (
	"go/token"

	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// ReadyRule is a kind's declared Ready state, with what it takes to say the same of the kind's JSON.
type ReadyRule struct {
	Group, Version, Kind string
	// TypeName is the Go type with its import path.
	TypeName string
	// Rule has been checked against Object.
	Rule   rule.Rule
	Object JSONType
	// VersionsWithoutRule is set on a kind's highest version. It lists the lower ones in the input that have no ReadyRule.
	VersionsWithoutRule []string
	// At returns the position of an offset in the rule's marker.
	At func(offset int) token.Position
}

// JSONType is a Go type as it bears on reading its JSON.
type JSONType struct {
	Shape rule.Shape
	Bits  int
	// Pointer says that a missing value is nil, and not zero.
	Pointer bool
	// Quantity tells a resource.Quantity from the other types of shape Zeroable, which are times.
	Quantity bool
	// StandardCondition is for metav1.Condition, whose API promises a type, once in a list, and a status in one spelling.
	StandardCondition bool
	// Obstacle says why the JSON does not show what Go reads here, as in "writes its own JSON". It is usually empty.
	Obstacle string
	// Field and FieldNames are for a Struct, and Elem for a List or a Map.
	Field      func(name string) (JSONType, bool)
	FieldNames func() []string
	Elem       func() JSONType
}
