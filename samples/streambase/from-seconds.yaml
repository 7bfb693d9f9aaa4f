# Timestamp from column, with plain seconds: gaps of 2, 3, 0.5 and 0.5 seconds.
version: 1
streams:
  - name: ticks
    file: ticks.csv
    header: false
    fields:
      - {name: sym, type: symbol}
      - {name: price, type: double}
    pace: {column: 4}
outputs:
  - {from: ticks, offsets: true, expect: from-seconds.expected.csv}
