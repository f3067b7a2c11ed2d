package account

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/report"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// Save writes the whole account, the objects and the timeline page into a new directory in dir, which is
// named after the test. It returns that directory.
func (a *Account) Save(dir, testName string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	dir, err := makeNumbered(filepath.Join(dir, text.FileName(testName)))
	if err != nil {
		return "", err
	}
	var page strings.Builder
	if err := report.NewTimeline(a.recordings()...).WriteHTML(&page); err != nil {
		return "", err
	}
	files := a.objectFiles()
	files["account.txt"] = a.Whole()
	files["timeline.html"] = page.String()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// makeNumbered makes stem, or stem.2 and so on if that exists. Mkdir tells, even across parallel test processes.
func makeNumbered(stem string) (string, error) {
	dir := stem
	for n := 2; ; n++ {
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
		dir = fmt.Sprintf("%s.%d", stem, n)
	}
}

// objectFiles returns a file for each kind, with a YAML document for each object.
func (a *Account) objectFiles() map[string]string {
	files := map[string]string{}
	for _, lives := range groupBy(a.lives, func(l *life) string { return a.kindOf(l.target.GroupVersionResource) }) {
		var documents []string
		for _, l := range lives {
			obj := l.latest()
			if obj == nil {
				continue
			}
			obj = obj.DeepCopy()
			obj.SetManagedFields(nil)
			document, _ := yaml.Marshal(obj.Object) // It has come from JSON.
			if l.isGone() {
				document = append([]byte("# This object is gone.\n"), document...)
			} else if l.absent {
				document = append([]byte("# This object was not found after the failure.\n"), document...)
			}
			documents = append(documents, string(document))
		}
		if documents != nil {
			files[text.FileName(a.kindOf(lives[0].target.GroupVersionResource))+".yaml"] += strings.Join(documents, "---\n")
		}
	}
	return files
}

// recording is a [report.Recorder] of one kind.
type recording waiter.Recording

func (r recording) Recording() waiter.Recording { return waiter.Recording(r) }

func (a *Account) recordings() []report.Recorder {
	var recorders []report.Recorder
	for _, lives := range groupBy(a.lives, func(l *life) schema.GroupResource { return l.target.GroupResource() }) {
		resource := lives[0].target.GroupVersionResource
		r := recording{GVK: resource.GroupVersion().WithKind(a.kindOf(resource)), Start: a.test.Start, End: a.traffic.At}
		for _, l := range lives {
			r.Entries = append(r.Entries, l.entries()...)
		}
		slices.SortStableFunc(r.Entries, func(x, y waiter.RecordedEvent) int { return x.Time.Compare(y.Time) })
		if len(r.Entries) > 0 {
			recorders = append(recorders, r)
		}
	}
	return recorders
}

// entries returns one for each version, at the time that it was first seen.
func (l *life) entries() []waiter.RecordedEvent {
	var entries []waiter.RecordedEvent
	var obj object
	for _, s := range l.sightings {
		action := waiter.Modified
		switch {
		case obj == nil && s.object == nil:
			continue
		case s.gone:
			action = waiter.Deleted
		case obj == nil:
			action = waiter.Added
		case s.object == nil || s.object.GetResourceVersion() == obj.GetResourceVersion():
			continue
		}
		obj = cmp.Or(s.object, obj)
		entries = append(entries, waiter.RecordedEvent{
			Time: s.at, Action: action, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(),
			Generation: obj.GetGeneration(), Terminating: obj.GetDeletionTimestamp() != nil, Status: waiter.StatusSummary(status.Read(obj).Summary),
		})
	}
	return entries
}
