# The stream of feed.yaml and the engine of worker.yaml in one process, to compare with.
streams:
  - name: trades
    file: "-"
    fields:
      - {name: time, type: timestamp}
      - {name: sym, type: symbol}
      - {name: price, type: double}
      - {name: size, type: long}
    pace: {field: time}
speed: max
engines:
  - name: bars
    kind: timeseries
    input: trades
    timeColumn: time
    keyColumn: sym
    windowSize: 7s
    step: 7s
    forceTriggerTime: 1s
    fill: ffill
    metrics: [first(price) as open, last(price) as close, sum(size) as volume]
