# Timestamp from column, with a pattern: gaps of 15, 5, 10 and 5 seconds.
# StreamBase's manual writes mm/dd/yy, where mm is really minutes. That works too, with a warning.
version: 1
streams:
  - name: ticks
    file: ticks.csv
    header: false
    fields:
      - {name: sym, type: symbol}
      - {name: price, type: double}
    pace: {column: 3, format: "MM/dd/yy HH:mm:ss"}
outputs:
  - {from: ticks, offsets: true, expect: from-text.expected.csv}
