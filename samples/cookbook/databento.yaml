version: 1
streams:
  - name: orders
    file: databento-mbo.csv
    fields:
      - {name: time, type: nanotimestamp, column: ts_recv, unit: ns}
      - {name: symbol, type: symbol}
      - {name: action, type: char}
      - {name: price, type: double, scale: 9, nullValues: [9223372036854775807]}
      - {name: size, type: long}
    pace: {field: time}
outputs: {from: orders, expect: databento.expected.csv}
