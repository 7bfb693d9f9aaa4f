# Ten-minute bars in two short sessions. The trade before the open counts in the first bar, the one
# in the break in the second session's, and those exactly at a close in the last.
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
  - name: bars
    kind: daily
    input: trades
    timeColumn: time
    keyColumn: sym
    windowSize: 10m
    step: 10m
    sessionBegin: ["09:30:00", "10:00:00"]
    sessionEnd: ["09:45:00", "10:10:00"]
    mergeSessionEnd: true
    forceTriggerSessionEndTime: 5s
    metrics: [first(price) as open, last(price) as close, sum(size) as volume]
outputs:
  - {from: bars, expect: daily.expected.csv}
