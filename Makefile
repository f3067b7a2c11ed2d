# test, test-compat, generate, verify, lint, vet and waiter-vet go through the Go modules. To narrow them:
#   make test MODULES="examples/operator" TESTFLAGS="-run TestControllers -v"

EACH_MODULE := hack/each-module.sh
TESTFLAGS ?=
BENCHFLAGS ?=

.PHONY: help demo test test-compat generate verify lint vet waiter-vet bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: ## Run the example operator on a local control plane and watch the helpers work
	@hack/demo.sh

test: ## Test the product, with the race detector, on a real control plane
	@hack/test.sh product $(TESTFLAGS)

test-compat: ## Test other releases of Kubernetes, public APIs, installation and the benchmark
	@hack/test.sh compat $(TESTFLAGS)

generate: ## Regenerate the checked-in code
	@hack/update-codegen.sh

verify: ## Fail if the checked-in code is stale
	@hack/verify-codegen.sh

lint: ## Run the pinned golangci-lint
	@$(EACH_MODULE) "$(CURDIR)/hack/golangci-lint.sh" run ./...

vet: ## Run go vet
	@$(EACH_MODULE) go vet ./...

waiter-vet: ## Check our own waits with waiter-vet
	@hack/waiter-vet.sh

bench: ## Measure waiter-gen beside its peers
	@cd test && go run ./bench $(BENCHFLAGS)
