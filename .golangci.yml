version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - ginkgolinter
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    revive:
      rules:
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
  exclusions:
    # What waiter-gen writes is held to the same standard as the rest.
    generated: disable
    presets:
      - std-error-handling
    # What other generators write is not.
    paths:
      - zz_generated\.(deepcopy|register)\.go$
      - examples/sample-controller/pkg/generated/(clientset|informers|listers)/
    # Every checkout shares the linter's cache, so a finding may carry another's path.
    # Exceptions therefore stand here, not in comments, and no path has a leading ^.
    rules:
      # These ask whether an error is the very one, not one that wraps it.
      - path: runtime/waiter/explain\.go$
        linters: [errorlint]
        text: comparing with !=
      - path: runtime/waiter/verdict\.go$
        linters: [errorlint]
        text: comparing with ==
      # Deprecated API versions are part of the corpus.
      - path: test/corpus/apis_test\.go$
        linters: [staticcheck]
        text: SA1019
      # Ginkgo's context key is a plain string.
      - path: test/e2e/call_test\.go$
        linters: [staticcheck, revive]
        text: SA1029|context-keys-type

formatters:
  enable:
    - gofmt
  exclusions:
    generated: disable

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
