package waiter

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// helper is what sets one function apart from the others that run on a stream.
type helper struct {
	// name is worded for error messages.
	name string
	// named says that it is about one object.
	named bool
	// ensures says that it checks a period from its start, and so fails at the first break.
	ensures bool
	// absenceDecides says that it ends if the object is missing, so a resource that is not served needs a second look.
	absenceDecides bool
	// getsFirst lets it start with a Get. That gives the object's own resourceVersion, which may be too old to
	// watch from: a gap, for a helper that minds gaps.
	getsFirst bool
	// mustWatch says that it promises every event.
	mustWatch bool
	// options names the fields of Options that it can honour.
	options string
}

const (
	reading = " RetryForbidden RequireServed StallTimeout"
	waiting = reading + " Timeout PollInterval Diagnose"
)

var (
	stateWait    = helper{name: "a state wait", named: true, getsFirst: true, options: "TolerateDelete UID MinGeneration IgnoreGeneration StableFor FailureGrace" + waiting}
	deletionWait = helper{name: "a wait for deletion", named: true, getsFirst: true, absenceDecides: true, options: "UID" + waiting}
	listWait     = helper{name: "a list wait", options: "IgnoreGeneration StableFor FailureGrace" + waiting}
	ensure       = helper{name: "Ensure", named: true, ensures: true, absenceDecides: true, options: "UID MinGeneration IgnoreGeneration" + waiting}
	ensureGone   = helper{name: "StaysGone", named: true, ensures: true, absenceDecides: true, options: waiting}
	eventWait    = helper{name: "UntilEvent", options: "UID" + waiting}
	patching     = helper{name: "Patch", options: "UID" + waiting}
	ensureList   = helper{name: "Ensure on a list", ensures: true, options: "IgnoreGeneration" + waiting}
	observer     = helper{name: "an observer", mustWatch: true, options: "Timeout TolerateDelete IgnoreGeneration FailureGrace HistoryLimit Diagnose" + reading}
	handler      = helper{name: "a handler", mustWatch: true, options: "HistoryLimit" + reading}
	collector    = helper{name: "a collector", getsFirst: true, options: "TolerateDelete IgnoreGeneration FailureGrace PollInterval Diagnose" + reading}
	awaitReady   = helper{name: "Ready", options: "TolerateDelete IgnoreGeneration FailureGrace" + waiting}
	updating     = helper{name: "an update", options: "Timeout UID"}
)

func (h helper) honours(option string) bool {
	return slices.Contains(strings.Fields(h.options), option)
}

// set yields the name and value of each option that is not zero.
func (o *Options) set() iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		options := reflect.ValueOf(o).Elem()
		for i := range options.NumField() {
			if value := options.Field(i); !value.IsZero() && !yield(options.Type().Field(i).Name, value) {
				return
			}
		}
	}
}

func (o *Options) validate(h helper) error {
	for name, value := range o.set() {
		if value.CanInt() && value.Int() < 0 {
			return fmt.Errorf("the option %s is negative; leave it zero for the default", name)
		}
		if !h.honours(name) {
			return fmt.Errorf("%s cannot honour Options.%s; leave it unset", h.name, name)
		}
	}
	return nil
}

// honouredBy returns o without the options that h cannot honour.
func (o Options) honouredBy(h helper) Options {
	for name, value := range o.set() {
		if !h.honours(name) {
			value.SetZero()
		}
	}
	return o
}

// over returns base with the options that are set in o.
func (o Options) over(base Options) Options {
	for name, value := range o.set() {
		reflect.ValueOf(&base).Elem().FieldByName(name).Set(value)
	}
	return base
}
