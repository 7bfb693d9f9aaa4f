# Static hours turn the hours and minutes of column 5 into minutes and seconds,
# so the feed of builder.yaml keeps its shape and takes a sixtieth of the time.
version: 1
streams:
  - name: orders
    file: orders.csv
    header: false
    fields:
      - {name: sym, type: symbol}
    pace: {builder: "{3} 00:{5}", format: "MM/dd/yyyy HH:mm:ss"}
outputs:
  - {from: orders, offsets: true, expect: builder-faster.expected.csv}
