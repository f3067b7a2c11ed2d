package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func listContracts[T waiter.Object, L runtime.Object]() contracts[T, L] {
	return contracts[T, L]{
		"follows the members as they come and go": func(t *testing.T, f *fixture[T, L]) {
			f.create("outsider", step(2))
			w := f.list(inTeam, defaults, waiter.Exactly(2), at[T](2))
			_, _ = f.list(inTeam, defaults, waiter.Exactly(2), at[T](2)).waitsOn(noneSelected)
			f.create("a", joinTeam)
			f.create("b", joinTeam)
			w.reports("saw a@1", "saw b@1")
			f.delete("a")
			f.create("c", joinTeam)
			f.update("c", step(2))
			f.update("b", step(2))
			wantLines(t, versions(w.succeeds()), "b@2", "c@2")
		},
		"AtLeast passes over a failed object": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			f.setStatus("a", stalled)
			w := f.list(everything, defaults, waiter.AtLeast(1), f.isReady)
			w.reports(saysStalled)
			f.create("b")
			f.setStatus("b", ready)
			wantLines(t, versions(w.succeeds()), "b@1")
		},
		"Exactly is judged on the complete list": func(t *testing.T, f *fixture[T, L]) {
			f.create("c")
			f.create("a")
			f.create("b")
			w := f.list(everything, defaults, waiter.Exactly(2))
			w.reports("3 selected")
			f.delete("b")
			wantLines(t, versions(w.succeeds()), "a@1", "c@1")
		},
		"All needs an object, and every named one": func(t *testing.T, f *fixture[T, L]) {
			_, _ = f.list(everything, defaults, waiter.All()).waitsOn(noneSelected)
			f.create("a")
			f.create("outsider", step(2))
			w := f.list(named("b", "a"), defaults, waiter.All(), at[T](1))
			w.reports("1 selected", "b: not found")
			f.create("b")
			wantLines(t, versions(w.succeeds()), "a@1", "b@1")
		},
		"All and Exactly end at a failed object": func(_ *testing.T, f *fixture[T, L]) {
			f.create("a")
			f.create("b")
			all := f.list(everything, defaults, waiter.All(), f.isReady)
			exactly := f.list(everything, defaults, waiter.Exactly(2), f.isReady)
			f.setStatus("b", stalled)
			all.failsWith(waiter.ErrFailed, saysStalled)
			exactly.failsWith(waiter.ErrFailed, saysStalled)
		},
		"None is true of an empty set and of a failed object": func(t *testing.T, f *fixture[T, L]) {
			wantLines(t, versions(f.list(everything, defaults, waiter.None()).succeeds()))
			f.create("a")
			f.setStatus("a", ready)
			w := f.list(everything, defaults, waiter.None(), f.isReady)
			w.reports("1 matching")
			f.setStatus("a", stalled)
			w.succeeds()
		},
		"an object that loses its label leaves the set": func(_ *testing.T, f *fixture[T, L]) {
			f.create("a", joinTeam)
			w := f.list(inTeam, defaults, waiter.None())
			w.reports("1 selected")
			f.update("a", leaveTeam)
			w.succeeds()
		},
		"selects by field": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			w := f.list(waiter.Selector{Fields: "metadata.name!=a"}, defaults, waiter.AtLeast(1))
			w.reports(noneSelected)
			f.update("a", step(2))
			f.create("b")
			wantLines(t, versions(w.succeeds()), "b@1")
		},
		"rejects a field that does not exist": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			_, err := f.list(waiter.Selector{Fields: "spec.colour=red"}, defaults, waiter.None()).ends()
			if f.takesAnyField {
				must(t, err)
			} else {
				wantText(t, err, "spec.colour")
			}
		},
		"StableFor": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			wantLines(t, versions(f.list(everything, waiter.Options{StableFor: moment}, waiter.Exactly(1)).succeeds()), "a@1")
			_, _ = f.list(everything, waiter.Options{StableFor: forever}, waiter.Exactly(1)).waitsOn("1 matching")
		},
	}
}

func collectorContracts[T waiter.Object, L runtime.Object]() contracts[T, L] {
	return contracts[T, L]{
		"follows a name through every status": func(t *testing.T, f *fixture[T, L]) {
			var changes journal
			var c *waiter.Collector
			c = newCollector(t, func(row waiter.ObjectStatus) {
				if len(c.Snapshot()) == 1 && c.Status() != "" { // A callback may call back in.
					changes.add(string(row.Status))
				}
			})
			must(t, f.collect(c, f.client, named("a"), defaults))
			awaitRows(t, c, "a NotFound")
			f.create("a", hold)
			awaitRows(t, c, "a InProgress")
			f.setStatus("a", stalled)
			wantError(t, c.Wait(patient(t)), waiter.ErrFailed, saysStalled)
			f.setStatus("a", ready)
			awaitRows(t, c, "a Current")
			must(t, c.Wait(patient(t)))
			want := []string{"Unknown", "NotFound", "InProgress", "Failed", "Current"}
			f.delete("a")
			if !f.ignoresFinalizers {
				awaitRows(t, c, "a Terminating")
				want = append(want, "Terminating")
				f.update("a", release)
			}
			awaitRows(t, c, "a NotFound")
			c.Stop()
			wantLines(t, slices.Compact(changes.all()), append(want, "NotFound")...)
		},
		"follows a selector, with conditions for the Ready rule": func(t *testing.T, f *fixture[T, L]) {
			f.create("a", joinTeam)
			f.create("b", joinTeam, step(2))
			f.create("outsider")
			c := newCollector(t, nil)
			must(t, f.collect(c, f.client, inTeam, defaults, at[T](2)))
			w := startErr(t, c.Wait)
			w.reports("saw a@1")
			awaitRows(t, c, "a InProgress", "b Current")
			wantEqual(t, "aggregate", c.Status(), waiter.InProgress)
			f.update("a", leaveTeam)
			w.succeeds()
			awaitRows(t, c, "b Current")
		},
		"hands out copies": func(t *testing.T, f *fixture[T, L]) {
			f.create("a")
			c := newCollector(t, nil)
			must(t, f.collect(c, f.client, everything, defaults, at[T](1)))
			must(t, c.Wait(patient(t)))
			c.Snapshot()[0].Object.SetAnnotations(nil)
			row := c.Snapshot()[0]
			wantEqual(t, "row", fmt.Sprint(row.GVK, " ", row.Namespace, "/", version(row.Object)), "apps/v1, Kind=StatefulSet "+f.namespace+"/a@1")
		},
	}
}

func newCollector(t *testing.T, onChange func(waiter.ObjectStatus)) *waiter.Collector {
	c := waiter.NewCollector(context.WithoutCancel(t.Context()), waiter.CollectorOptions{OnChange: onChange})
	t.Cleanup(c.Stop)
	return c
}

func awaitRows(t *testing.T, c *waiter.Collector, want ...string) {
	t.Helper()
	eventually(t, func() error {
		got := mapped(c.Snapshot(), func(row waiter.ObjectStatus) string { return row.Name + " " + string(row.Status) })
		if !slices.Equal(got, want) {
			return fmt.Errorf("the collector has %q, want %q", got, want)
		}
		return nil
	})
}
