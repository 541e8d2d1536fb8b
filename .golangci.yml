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
      # cluster, finding <- operators, placement <- plan <- collectors <- engine
      # <- gate, metrics, server, render <- cmd
      rules:
        records:
          files: ["**/internal/cluster/**", "**/internal/finding/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/internal/operators
            - pkg: github.com/holdpoint/holdpoint/internal/placement
            - pkg: github.com/holdpoint/holdpoint/internal/plan$
            - pkg: github.com/holdpoint/holdpoint/collectors
            - pkg: github.com/holdpoint/holdpoint/internal/engine
            - pkg: github.com/holdpoint/holdpoint/gate
            - pkg: github.com/holdpoint/holdpoint/internal/metrics
            - pkg: github.com/holdpoint/holdpoint/internal/server
            - pkg: github.com/holdpoint/holdpoint/internal/render
        models:
          files: ["**/internal/operators/**", "**/internal/placement/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/internal/plan$
            - pkg: github.com/holdpoint/holdpoint/collectors
            - pkg: github.com/holdpoint/holdpoint/internal/engine
            - pkg: github.com/holdpoint/holdpoint/gate
            - pkg: github.com/holdpoint/holdpoint/internal/metrics
            - pkg: github.com/holdpoint/holdpoint/internal/server
            - pkg: github.com/holdpoint/holdpoint/internal/render
        plan:
          files: ["**/internal/plan/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/collectors
            - pkg: github.com/holdpoint/holdpoint/internal/engine
            - pkg: github.com/holdpoint/holdpoint/gate
            - pkg: github.com/holdpoint/holdpoint/internal/metrics
            - pkg: github.com/holdpoint/holdpoint/internal/server
            - pkg: github.com/holdpoint/holdpoint/internal/render
        collectors:
          files: ["**/collectors/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/internal/engine
            - pkg: github.com/holdpoint/holdpoint/gate
            - pkg: github.com/holdpoint/holdpoint/internal/metrics
            - pkg: github.com/holdpoint/holdpoint/internal/server
            - pkg: github.com/holdpoint/holdpoint/internal/render
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: github.com/holdpoint/holdpoint/gate
            - pkg: github.com/holdpoint/holdpoint/internal/metrics
            - pkg: github.com/holdpoint/holdpoint/internal/server
            - pkg: github.com/holdpoint/holdpoint/internal/render
        pure:
          files: ["**/internal/cluster/**", "**/internal/finding/**", "**/internal/operators/**", "**/internal/placement/**", "**/internal/plan/**", "**/collectors/**", "**/internal/engine/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: only the two ends of the pipeline do I/O}
            - {pkg: net/http, desc: only the two ends of the pipeline do I/O}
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
        path-except: ^(collectors|internal/(cluster|finding|operators|placement|plan|engine))/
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
