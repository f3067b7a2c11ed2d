package causes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Failures is what could not be read, by the reason. The zero value is empty.
type Failures struct {
	byReason map[string][]string
	reasons  []string
}

// Note records that something could not be read.
func (f *Failures) Note(what string, err error) {
	reason := err.Error()
	switch {
	case apierrors.IsForbidden(err):
		reason = "forbidden"
	case errors.Is(err, context.DeadlineExceeded):
		reason = "no answer in time"
	}
	if f.byReason == nil {
		f.byReason = map[string][]string{}
	}
	if f.byReason[reason] == nil {
		f.reasons = append(f.reasons, reason)
	}
	if !slices.Contains(f.byReason[reason], what) {
		f.byReason[reason] = append(f.byReason[reason], what)
	}
}

func (f *Failures) String() string {
	var parts []string
	for _, reason := range f.reasons {
		parts = append(parts, fmt.Sprintf("%s (%s)", strings.Join(f.byReason[reason], ", "), reason))
	}
	return strings.Join(parts, "; ")
}
