// Package assertion runs a body of Gomega or testify assertions, and says whether they passed, failed, or
// could not be evaluated.
//
// Gomega's matchers are asked which of the last two it was (matcher.go). Where no matcher can be seen, only
// the library's wording tells (wording.go).
package assertion

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"
)

// Failure is the first assertion that failed in one run of a body.
type Failure struct {
	File    string
	Line    int
	Message string
	// Unevaluable says that it gave no answer, rather than no.
	Unevaluable bool
	Signal
}

// Signal is what Gomega's StopTrying and TryAgainAfter ask for. The zero value asks for nothing.
type Signal struct {
	Stop, Successfully bool
	TryAgain           bool
	After              time.Duration
}

func (f *Failure) Error() string {
	return fmt.Sprintf("The assertion at %s:%d failed:\n%s", f.File, f.Line, f.Message)
}

// Recorder is the TestingT of one run. An assertion may be made on another goroutine.
type Recorder struct {
	mu    sync.Mutex
	first *Failure
}

// Run returns nil if no assertion fails.
func Run(body func(*Recorder)) (failure *Failure) {
	r := &Recorder{}
	defer func() {
		value := recover()
		err, _ := value.(error)
		_, isRuntimeError := value.(runtime.Error)
		switch signal, message := SignalIn(err); {
		case value == nil, value == halt{}:
		case isRuntimeError, signal != Signal{}:
			r.record(Failure{Message: message, Unevaluable: true, Signal: signal}, 0)
		default:
			panic(value) // Such as Ginkgo's, when a body uses the global Expect.
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		failure = r.first
	}()
	body(r)
	return nil
}

// halt is the panic with which FailNow leaves a body.
type halt struct{}

// GinkgoRecoverShouldIgnoreThisPanic lets a body, or a goroutine of its own, defer GinkgoRecover.
func (halt) GinkgoRecoverShouldIgnoreThisPanic() {}

// Helper does nothing. The site of a failure is the first frame outside the assertion libraries.
func (*Recorder) Helper() {}

// Errorf records a failure.
func (r *Recorder) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	_, by := site(0)
	r.record(Failure{Message: message, Unevaluable: by.isMisuse(message)}, 0)
}

// Fatalf records a failure and leaves the body.
func (r *Recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	r.FailNow()
}

// FailNow leaves the body.
func (r *Recorder) FailNow() {
	r.record(Failure{Message: "FailNow was called"}, 0)
	panic(halt{})
}

func (r *Recorder) record(failure Failure, offset int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.first == nil {
		caller, _ := site(offset)
		failure.File = caller.File
		failure.Line = caller.Line
		failure.Message = strings.Trim(failure.Message, "\n")
		r.first = &failure
	}
}

var plumbing = regexp.MustCompile(`^(runtime\.|github\.com/onsi/gomega[./]|github\.com/stretchr/testify/|` +
	regexp.QuoteMeta(reflect.TypeFor[Recorder]().PkgPath()) + `\.)`)

// site returns the innermost frame of the user's code, or that many above it, and the library that it called.
func site(offset int) (frame runtime.Frame, by library) {
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	more := true
	for more {
		if frame, more = frames.Next(); !plumbing.MatchString(frame.Function) {
			break
		}
		by = max(by, libraryOf(frame.Function))
	}
	for ; offset > 0 && more; offset-- {
		frame, more = frames.Next()
	}
	return frame, by
}

// pollingSignal is the error that StopTrying and TryAgainAfter return.
type pollingSignal interface {
	error
	IsStopTrying() bool
	IsSuccessful() bool
	IsTryAgainAfter() bool
	TryAgainDuration() time.Duration
}

// SignalIn returns the signal that err carries, if any, and err's text with what is attached to the signal.
func SignalIn(err error) (_ Signal, message string) {
	var signal pollingSignal
	if err == nil {
		return Signal{}, ""
	}
	if message = err.Error(); !errors.As(err, &signal) {
		return Signal{}, message
	}
	// They have no getter.
	if attachments := reflect.Indirect(reflect.ValueOf(signal)).FieldByName("Attachments"); attachments.Kind() == reflect.Slice {
		for _, attachment := range attachments.Seq2() {
			message += fmt.Sprintf("\n%v:\n    %+v", attachment.FieldByName("Description"), attachment.FieldByName("Object").Interface())
		}
	}
	return Signal{Stop: signal.IsStopTrying(), Successfully: signal.IsSuccessful(), TryAgain: signal.IsTryAgainAfter(), After: signal.TryAgainDuration()}, message
}
