version: 1
streams:
  - name: trades
    file: "{sym}-trades-*.csv"
    header: false
    combine: merge
    fields:
      - {name: time, type: timestamp, column: 5, unit: ms}
      - {name: sym, type: symbol, value: "{sym}"}
      - {name: price, type: double, column: 2}
      - {name: size, type: double, column: 3}
      - {name: buyerIsMaker, type: bool, column: 6}
    pace: {field: time}
outputs: {from: trades, expect: binance.expected.csv}
