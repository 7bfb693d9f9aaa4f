# Trades and quotes as one synchronized feed, each into an engine of its own.
version: 1
zone: America/New_York
streams:
  - name: trades
    file: trades.csv
    fields:
      - {name: time, type: timestamp}
      - {name: sym, type: symbol}
      - {name: price, type: double}
      - {name: size, type: long}
    pace: {field: time}
    syncGroup: market
  - name: quotes
    file: quotes.csv
    fields:
      - {name: time, type: timestamp}
      - {name: sym, type: symbol}
      - {name: bid, type: double}
      - {name: ask, type: double}
    pace: {field: time}
    syncGroup: market
engines:
  - name: blocks
    kind: timeseries
    input: trades
    filter: size >= 500
    timeColumn: time
    keyColumn: sym
    windowSize: 5m
    step: 5m
    metrics: [count(size) as trades, sum(size) as volume]
  - name: spreads
    kind: timeseries
    input: quotes
    timeColumn: time
    keyColumn: sym
    windowSize: 10m
    step: 5m
    metrics:
      - round(avg(ask - bid), 4) as spread
outputs:
  - {from: [blocks, spreads], expect: market.expected.csv}
