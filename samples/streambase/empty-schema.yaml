# A stream with no fields, paced by a file of one column: each tuple is only a trigger.
version: 1
streams:
  - name: read
    file: triggers.csv
    header: false
    fields: []
    pace: {column: 1}
outputs:
  - {from: read, offsets: true, expect: empty-schema.expected.csv}
