# A little of all that a checkpoint holds. Changing a key here outdates the fixtures in v1 and later, which must stay as they are.
version: 1
streams:
  - name: trades
    file: trades.csv
    fields:
      - {name: time, type: timestamp}
      - {name: sym, type: symbol}
      - {name: price, type: double}
      - {name: change, type: double, expr: deltas(price), by: sym}
    pace: {field: time}
engines:
  - name: bars
    kind: timeseries
    input: trades
    timeColumn: time
    keyColumn: sym
    windowSize: 4s
    step: 2s
    updateTime: 1s
    metrics: [sum(change), med(price)]
  - {name: book, kind: dataview, input: trades, keyColumns: sym, timeColumn: at, throttle: 1500ms}
actions:
  - {afterRow: 9, engine: bars, addMetrics: {metrics: max(price)}}
  - {at: 4s, engine: book, delete: A}
outputs:
  - {from: [trades, book], to: feed.csv, offsets: true}
  - {from: bars, to: bars.jsonl.gz}
  - {from: bars, to: keyed.csv, keyed: true}
  - {from: trades, to: "by-%H%M.csv"}
