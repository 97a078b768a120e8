version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, gocyclo, intrange, misspell, nolintlint, revive, unconvert, usetesting, wastedassign]
  settings:
    gocritic:
      disabled-checks: [appendAssign, captLocal, ifElseChain]
    gocyclo:
      min-complexity: 25
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
