# One-minute bars from the first half hour of a made-up trading day.
version: 1
zone: America/New_York
streams:
  - name: trades
    file: trades.csv
    fields:
      - {name: time, type: timestamp, format: "yyyy-MM-dd HH:mm:ss.SSS"}
      - {name: sym, type: symbol}
      - {name: price, type: double}
      - {name: size, type: long}
    pace: {field: time}
flush: true # no later trade closes the last minute
engines:
  - name: bars
    kind: timeseries
    input: trades
    timeColumn: time
    keyColumn: sym
    windowSize: 1m
    step: 1m
    metrics:
      - first(price) as open
      - max(price) as high
      - min(price) as low
      - last(price) as close
      - sum(size) as volume
      - round(wavg(price, size), 4) as vwap
outputs:
  - {from: bars, expect: bars.expected.csv}
