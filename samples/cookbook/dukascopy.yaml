version: 1
streams:
  - name: quotes
    file: dukascopy-ticks.csv
    fields:
      - {name: time, type: timestamp, column: Gmt time, format: "dd.MM.yyyy HH:mm:ss.SSS"}
      - {name: bid, type: double}
      - {name: ask, type: double}
    pace: {field: time}
outputs: {from: quotes, expect: dukascopy.expected.csv}
