// Package templates holds the text of waiter-gen's output: a template for each family of helpers, named after it,
// and a few that those share. It is not a public API.
//
// A package is written as a function, such as {{waiter}}, which imports it under a name that is free.
package templates

import "embed"

// FS holds the templates.
//
//go:embed *.go.tmpl
var FS embed.FS
