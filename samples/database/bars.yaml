# One-minute bars from a SQLite query. The columns' types come from the database.
version: 1
zone: America/New_York
flush: true
streams:
  - name: trades
    sql:
      url: sqlite:trades.db
      query: select time, sym, price, size from trades order by time, id
    pace: {field: time}
engines:
  - name: bars
    kind: timeseries
    input: trades
    timeColumn: time
    keyColumn: sym
    windowSize: 1m
    step: 1m
    metrics: [last(price) as close, sum(size) as volume]
outputs:
  - {from: bars, expect: bars.expected.csv}
