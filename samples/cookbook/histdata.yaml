version: 1
streams:
  - name: quotes
    file: "DAT_ASCII_{pair}_T_*.csv"
    header: false
    zone: "-05:00"
    fields:
      - {name: time, type: timestamp, format: yyyyMMdd HHmmssSSS}
      - {name: bid, type: double}
      - {name: ask, type: double}
      - {name: pair, type: symbol, value: "{pair}"}
    pace: {field: time}
outputs: {from: quotes, expect: histdata.expected.csv}
