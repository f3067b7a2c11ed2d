// Package journal records what passes through a [rest.Config], and tells it when a test fails. It explains
// the waits that a suite already has, whatever their client or assertion library.
//
// # Set-up
//
// Make one [Journal] for the suite. Build the test's clients from [Journal.ForTest], and the operator, if it runs
// in this process, from [Journal.For]. Call [Journal.ReportOnFailure] at the start of each test.
//
// # The report
//
// A test that fails logs at most 40 lines:
//
//	What happened, up to the failure at +5.3s:
//	  polled:  StatefulSet shop/orders, 20 times over 5s: not found
//	  refused: operator, 10 times: create StatefulSet orders: spec.template.metadata.labels: `selector` does not match template `labels`
//	  changes: +0.00s test      creates Database orders: spec.members=2
//	           +0.02s operator  Database orders: Progressing=True (Creating), observed 1
//	           +0.04s operator  Warning FailedCreate on Database orders, at least 2 times
//
// The wording is for people, and may change. No header, token or content of a Secret is in it.
//
// # Cost
//
// While tests pass, the journal only copies bodies, and keeps at most 64 MB of them. After a failure it reads
// the Events and the children of the test's objects, for at most 2 s. The test's clean-up waits for that.
package journal
