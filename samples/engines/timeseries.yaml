# Every five minutes, the volume and the VWAP of the last ten.
# A trade of either symbol closes the other's windows, and a quiet symbol repeats its VWAP.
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
  - name: rolling
    kind: timeseries
    input: trades
    timeColumn: time
    keyColumn: sym
    windowSize: 10m
    step: 5m
    metrics:
      - sum(size) as volume
      - round(wavg(price, size), 4) as vwap
    forceTriggerTime: 0
    fill: [0, ffill]
outputs:
  - {from: rolling, expect: timeseries.expected.csv}
