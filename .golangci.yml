version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # Data flows one way, and imports point back along it:
      # api <- finding <- cluster <- systems <- judge <- collectors <- judge/engine
      # <- input, gate, output <- site <- cli <- cmd
      rules:
        api:
          list-mode: strict
          files: ["**/api/v1/**", "!$test"]
          allow: [$gostd]
        records:
          files: ["**/internal/cluster/**", "**/internal/finding/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/internal/systems
            - pkg: github.com/holdpoint/holdpoint/internal/judge
            - pkg: github.com/holdpoint/holdpoint/collectors
        systems:
          files: ["**/internal/systems/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/internal/judge
            - pkg: github.com/holdpoint/holdpoint/collectors
        judges:
          files: ["**/internal/judge/**", "!**/internal/judge/engine/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/collectors
            - pkg: github.com/holdpoint/holdpoint/internal/judge/engine
        checks:
          files: ["**/collectors/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/internal/judge/engine
        pure:
          list-mode: lax
          files: ["**/internal/cluster/**", "**/internal/finding/**", "**/internal/systems/**", "**/internal/judge/**", "**/collectors/**", "!$test"]
          allow: [k8s.io/client-go/util/jsonpath]
          deny:
            - {pkg: k8s.io/client-go, desc: only the two ends of the pipeline do I/O}
            - {pkg: net/http, desc: only the two ends of the pipeline do I/O}
            - pkg: github.com/holdpoint/holdpoint/internal/input
            - pkg: github.com/holdpoint/holdpoint/internal/output
            - pkg: github.com/holdpoint/holdpoint/internal/site
            - pkg: github.com/holdpoint/holdpoint/gate
        product:
          files: ["!**/test/**"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/test/lab, desc: tests that need real programs live under test/}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until)$', msg: the time is passed in}
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(collectors|internal/(cluster|finding|systems|judge))/
      - linters: [forbidigo, gocognit, unparam]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/holdpoint/holdpoint]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
