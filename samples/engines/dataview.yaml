# The last trade of each symbol that has traded, every quarter of an hour from the first trade.
version: 1
zone: America/New_York
streams:
  - name: trades
    file: trades.csv
    fields:
      - {name: time, type: datetime}
      - {name: sym, type: symbol}
      - {name: price, type: double}
      - {name: size, type: long}
    pace: {field: time}
engines:
  - name: latest
    kind: dataview
    input: trades
    keyColumns: sym
    timeColumn: time
    useSystemTime: false
    throttle: 15m
outputs:
  - {from: latest, expect: dataview.expected.csv}
