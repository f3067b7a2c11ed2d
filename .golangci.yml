version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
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
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/runtime/internal/assertion/*.go", "**/runtime/internal/callback/*.go", "**/runtime/internal/field/*.go", "**/runtime/internal/mergepatch/*.go", "**/runtime/internal/monitor/*.go", "**/runtime/internal/text/*.go", "**/internal/spelling/*.go", "!$test"]
          deny: &ours
            - pkg: github.com/waiter-gen/waiter-gen/
              desc: docs/architecture.md says which package may import which
        object:
          list-mode: lax
          files: ["**/runtime/internal/object/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/field
        status:
          list-mode: lax
          files: ["**/runtime/internal/status/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/field
            - github.com/waiter-gen/waiter-gen/runtime/internal/object
            - github.com/waiter-gen/waiter-gen/runtime/internal/verdict
        verdict:
          list-mode: lax
          files: ["**/runtime/internal/verdict/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/object
            - github.com/waiter-gen/waiter-gen/runtime/internal/text
        source:
          list-mode: lax
          files: ["**/runtime/internal/source/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/object
        stream:
          list-mode: lax
          files: ["**/runtime/internal/stream/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/field
            - github.com/waiter-gen/waiter-gen/runtime/internal/object
            - github.com/waiter-gen/waiter-gen/runtime/internal/source
        pod:
          list-mode: lax
          files: ["**/runtime/internal/pod/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/status
            - github.com/waiter-gen/waiter-gen/runtime/internal/text
        readiness:
          list-mode: lax
          files: ["**/runtime/internal/readiness/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/internal/rule
            - github.com/waiter-gen/waiter-gen/runtime/internal/field
            - github.com/waiter-gen/waiter-gen/runtime/internal/object
            - github.com/waiter-gen/waiter-gen/runtime/internal/pod
            - github.com/waiter-gen/waiter-gen/runtime/internal/status
            - github.com/waiter-gen/waiter-gen/runtime/internal/text
            - github.com/waiter-gen/waiter-gen/runtime/internal/verdict
        causes:
          list-mode: lax
          files: ["**/runtime/internal/causes/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/object
            - github.com/waiter-gen/waiter-gen/runtime/internal/pod
            - github.com/waiter-gen/waiter-gen/runtime/internal/readiness
            - github.com/waiter-gen/waiter-gen/runtime/internal/source
            - github.com/waiter-gen/waiter-gen/runtime/internal/status
            - github.com/waiter-gen/waiter-gen/runtime/internal/text
            - github.com/waiter-gen/waiter-gen/runtime/internal/verdict
        traffic:
          list-mode: lax
          files: ["**/runtime/internal/traffic/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/runtime/internal/causes
            - github.com/waiter-gen/waiter-gen/runtime/internal/source
        rule:
          list-mode: lax
          files: ["**/internal/rule/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/internal/spelling
        model:
          list-mode: lax
          files: ["**/generators/model/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/generators/internal/stamp
            - github.com/waiter-gen/waiter-gen/internal/rule
        export:
          list-mode: lax
          files: ["**/generators/internal/export/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/generators/internal/fault
            - github.com/waiter-gen/waiter-gen/generators/model
            - github.com/waiter-gen/waiter-gen/internal/rule
        access:
          list-mode: lax
          files: ["**/generators/internal/access/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/generators/internal/fault
            - github.com/waiter-gen/waiter-gen/generators/load
            - github.com/waiter-gen/waiter-gen/generators/model
            - github.com/waiter-gen/waiter-gen/internal/rule
            - github.com/waiter-gen/waiter-gen/internal/spelling
        resolve:
          list-mode: lax
          files: ["**/generators/resolve/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/generators/internal/
            - github.com/waiter-gen/waiter-gen/generators/load
            - github.com/waiter-gen/waiter-gen/generators/model
            - github.com/waiter-gen/waiter-gen/internal/rule
            - github.com/waiter-gen/waiter-gen/internal/spelling
        render:
          list-mode: lax
          files: ["**/generators/render/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/waiter-gen/waiter-gen/generators/internal/stamp
            - github.com/waiter-gen/waiter-gen/generators/model
            - github.com/waiter-gen/waiter-gen/templates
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
      - path: runtime/waiter/error\.go$
        linters: [errorlint]
        text: comparing with !=
      - path: runtime/internal/verdict/verdict\.go$
        linters: [errorlint]
        text: comparing with ==
      # Deprecated API versions are part of the corpus.
      - path: test/corpus/apis_test\.go$
        linters: [staticcheck]
        text: SA1019
      # The first release's output calls what is now deprecated.
      - path: test/surface/frozen/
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
