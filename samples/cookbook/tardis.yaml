version: 1
streams:
  - name: trades
    file: tardis-trades.csv
    fields:
      - {name: time, type: nanotimestamp, column: timestamp, unit: us}
      - {name: symbol, type: symbol}
      - {name: price, type: double}
      - {name: size, type: double, column: amount}
    pace: {column: local_timestamp, unit: us}
outputs: {from: trades, expect: tardis.expected.csv}
