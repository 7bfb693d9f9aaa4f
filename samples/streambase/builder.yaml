# The timestamp builder: the date is in column 3 and the time in column 5.
version: 1
streams:
  - name: orders
    file: orders.csv
    header: false
    fields:
      - {name: sym, type: symbol}
      - {name: date, type: timestamp, builder: "{3} {5}", format: "MM/dd/yyyy HH:mm"}
    pace: {field: date}
outputs:
  - {from: orders, offsets: true, expect: builder.expected.csv}
