package waiter

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// Described returns an Awaiter whose failures start with a description. Without args, a lone % is only text.
func (a *Awaiter) Described(format string, args ...any) *Awaiter {
	if a == nil {
		return nil
	}
	description := strings.ReplaceAll(format, "%%", "%")
	if len(args) > 0 {
		description = fmt.Sprintf(format, args...)
	}
	with := *a
	with.description = text.Join(": ", a.description, text.Block(description))
	return &with
}

// describe is the last step of every method.
func (a *Awaiter) describe(err error) error {
	switch {
	case err == nil:
		return nil
	case a != nil && a.description != "":
		return &formattedError{text: a.description + "\n" + err.Error(), err: err}
	case reflect.TypeOf(err) == reflect.TypeFor[*Error]():
		return err
	default:
		return GomegaFailure(err) // Gomega would follow the text with a dump of whatever it wraps.
	}
}

// GomegaFailure returns an error that Gomega's Succeed shows as it is, or nil if err is. It is for generated code.
func GomegaFailure(err error) error {
	if err == nil {
		return nil
	}
	return &formattedError{text: err.Error(), err: err}
}

// formattedError has a text that is meant to be read whole.
type formattedError struct {
	text string
	err  error
}

func (e *formattedError) Error() string { return e.text }

func (e *formattedError) Unwrap() error { return e.err }

// GomegaString is as for [Error].
func (e *formattedError) GomegaString() string { return "" }

// FormattedGomegaError makes Gomega's Succeed show the text as it is.
func (e *formattedError) FormattedGomegaError() string { return e.text }
