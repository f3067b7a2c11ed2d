package e2e

import (
	"context"
	"testing"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func TestServerRestart(t *testing.T) {
	for _, p := range planes {
		parallel(t, p.String(), func(t *testing.T) {
			s, c := p.store(t), newCustom(t, p)
			f := typedFixture(s, typedClient(t, p.Config(), s.namespace))
			polled := typedFixture(s, plainClient(t, p.Config(), s.namespace))
			c.install()
			c.create("a")
			f.create("a")
			f.create("b")

			var handled journal
			changed, deleted, listed := f.state("a", defaults, at[set](2)), f.deleted("b", defaults), f.list(everything, defaults, waiter.All(), at[set](2))
			unchanged := f.ensure("b", defaults, forever, at[set](1))
			polling, customChanged := polled.state("a", defaults, at[set](2)), c.state("a", defaults, at[object](2))
			observer, customObserver := f.observe(everything, defaults), c.observe(everything, defaults)
			subscription, collector := f.handle(everything, recordingHandler[set](&handled)), newCollector(t, nil)
			must(t, f.collect(collector, f.client, everything, defaults, at[set](2)))
			for _, reports := range []func(...string){changed.reports, listed.reports, polling.reports, customChanged.reports} {
				reports("saw a@1")
			}
			deleted.reports(notDeleting)
			unchanged.reports(wasSeen)

			var late *call[set]
			whileDown(t, p, func() {
				changed.reports("connection refused")
				late = f.state("a", defaults, at[set](2))
				late.reports("connection refused")
				startErr(t, within(moment, func(ctx context.Context) error {
					return f.waitForDeleted(ctx, f.client, "a", defaults)
				})).failsWith(context.DeadlineExceeded)
			})

			// The object's version is now older than any that the server can watch from.
			fresh := f.state("a", defaults, at[set](2))
			fresh.reports("saw a@1")
			_, _ = unchanged.waitsOn(wasSeen)
			c.update("a", step(2))
			f.update("a", step(2))
			f.delete("b")
			for _, w := range []*call[set]{changed, polling, late, fresh} {
				wantEqual(t, "result", version(w.succeeds()), "a@2")
			}
			customChanged.succeeds()
			deleted.succeeds()
			wantLines(t, versions(listed.succeeds()), "a@2")
			must(t, collector.Wait(patient(t)))
			stopsWithDespiteGaps(t, observer, "ADDED a@1", "ADDED b@1", "DELETED b@1", "MODIFIED a@1>2")
			stopsWithDespiteGaps(t, customObserver, "ADDED a@1", "MODIFIED a@1>2")
			must(t, subscription.Stop(patient(t)))
			wantLines(t, handled.about("a"), "ADDED a@1", "MODIFIED a@1>2")
			wantLines(t, handled.about("b"), "ADDED b@1", "DELETED b@1")
		})
	}
}

func whileDown(t *testing.T, p *plane, meanwhile func()) {
	t.Helper()
	must(t, p.StopAPIServer())
	defer func() { must(t, p.StartAPIServer()) }()
	meanwhile()
}
