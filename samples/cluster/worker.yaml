# Makes the bars of one partition. Of the processes that run this with the same
# PARTITION, one leads and the others stand by.
streams:
  - name: trades
    nats: ${NATS}/ticks.${PARTITION}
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
    raftGroup: bars
outputs:
  - from: bars
    to: ${NATS}/bars.${PARTITION}
