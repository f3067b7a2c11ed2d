// Package account turns the traffic of a failed test into the journal's report.
//
// It picks out the test's exchanges (scope.go), decodes them (decoder.go) with secrets hidden (secrets.go), and
// reads once what the traffic cannot show (survey.go). From every sighting of an object it works out the
// object's versions, and who made each (history.go, managers.go). Each part of the report has a file, and report.go
// puts them in order.
package account
