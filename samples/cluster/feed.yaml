# Splits the trades on stdin by symbol, among the subjects ticks.0 and ticks.1.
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
outputs:
  - from: trades
    to: ${NATS}/ticks
    partitions: 2
    partitionBy: sym
    workers: worker.yaml
