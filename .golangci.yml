version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - unconvert
    - wastedassign
  settings:
    errcheck:
      # Messages to a terminal have nowhere to report their own failure.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      mode: restricted
