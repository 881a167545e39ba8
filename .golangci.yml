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
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        services-are-anyones-code:
          files: ["**/services/**"]
          deny:
            - {pkg: github.com/hone/hone/internal, desc: the services do not import hone}
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
