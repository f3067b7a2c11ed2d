// Package hidden has types that generated code cannot name.
package hidden

// Phase is exposed through an alias.
type Phase string

// Verdict is not exposed at all.
type Verdict string
