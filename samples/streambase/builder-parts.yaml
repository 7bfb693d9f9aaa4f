# Hours, minutes and seconds have a column each. Static colons join them.
version: 1
streams:
  - name: ticks
    file: parts.csv
    header: false
    fields:
      - {name: time, type: timestamp, builder: "{1} {4}:{5}:{6}", format: "MM/dd/yyyy HH:mm:ss"}
      - {name: sym, type: symbol, column: 2}
    pace: {field: time}
outputs:
  - {from: ticks, offsets: true, expect: builder-parts.expected.csv}
