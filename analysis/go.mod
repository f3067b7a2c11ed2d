module github.com/waiter-gen/waiter-gen/analysis

go 1.26.0

require (
	github.com/golangci/plugin-module-register v0.1.2
	golang.org/x/tools v0.47.0
)
