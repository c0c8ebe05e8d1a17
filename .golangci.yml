version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocritic:
      disabled-checks:
        - dupSubExpr # x != x is the test for NaN
    staticcheck:
      checks: [all, -ST1000]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - path: graph/internal/ops/ # package ir documents the methods that every operator has
        text: 'exported method \w+\.(Plan|FirstParameter|Measures|String) should have comment'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
