version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - (net/http.ResponseWriter).Write # a handler can do nothing about a client that has gone
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # A package imports only those before it in ARCHITECTURE.md. Each rule keeps one from the packages before it.
      rules:
        gocmd:
          files: ["**/internal/report/**"]
          deny: [{pkg: github.com/hone/hone/internal/gocmd, desc: imports point one way}]
        linediff:
          files: ["**/internal/{report,gocmd}/**"]
          deny: [{pkg: github.com/hone/hone/internal/linediff, desc: imports point one way}]
        variant:
          files: ["**/internal/{report,gocmd,linediff}/**"]
          deny: [{pkg: github.com/hone/hone/internal/variant, desc: imports point one way}]
        profile:
          files: ["**/internal/{report,gocmd,linediff,variant}/**"]
          deny: [{pkg: github.com/hone/hone/internal/profile, desc: imports point one way}]
        source:
          files: ["**/internal/{report,gocmd,linediff,variant,profile}/**"]
          deny: [{pkg: github.com/hone/hone/internal/source, desc: imports point one way}]
        workload:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source}/**"]
          deny: [{pkg: github.com/hone/hone/internal/workload, desc: imports point one way}]
        record:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload}/**"]
          deny: [{pkg: github.com/hone/hone/internal/record, desc: imports point one way}]
        rules:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record}/**"]
          deny: [{pkg: github.com/hone/hone/internal/rules, desc: imports point one way}]
        poolcheck:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules}/**"]
          deny: [{pkg: github.com/hone/hone/internal/poolcheck, desc: imports point one way}]
        measure:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck}/**"]
          deny: [{pkg: github.com/hone/hone/internal/measure, desc: imports point one way}]
        diagnose:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure}/**"]
          deny: [{pkg: github.com/hone/hone/internal/diagnose, desc: imports point one way}]
        scale:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure,diagnose}/**"]
          deny: [{pkg: github.com/hone/hone/internal/scale, desc: imports point one way}]
        compare:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure,diagnose,scale}/**"]
          deny: [{pkg: github.com/hone/hone/internal/compare, desc: imports point one way}]
        behavior:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure,diagnose,scale,compare}/**"]
          deny: [{pkg: github.com/hone/hone/internal/behavior, desc: imports point one way}]
        prove:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure,diagnose,scale,compare,behavior}/**"]
          deny: [{pkg: github.com/hone/hone/internal/prove, desc: imports point one way}]
        pgo:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure,diagnose,scale,compare,behavior,prove}/**"]
          deny: [{pkg: github.com/hone/hone/internal/pgo, desc: imports point one way}]
        fix:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure,diagnose,scale,compare,behavior,prove,pgo}/**"]
          deny: [{pkg: github.com/hone/hone/internal/fix, desc: imports point one way}]
        render:
          files: ["**/internal/{report,gocmd,linediff,variant,profile,source,workload,record,rules,poolcheck,measure,diagnose,scale,compare,behavior,prove,pgo,fix}/**"]
          deny: [{pkg: github.com/hone/hone/internal/render, desc: imports point one way}]
        services-are-anyones-code:
          files: ["**/services/**"]
          deny: [{pkg: github.com/hone/hone/internal, desc: the services do not import hone}]
        hone-knows-no-service:
          files: ["!**/services/**"]
          deny: [{pkg: github.com/hone/hone/services, desc: hone does not import the services}]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
