# A synchronized timestamp group: two files merged by their first column, in seconds.
# The tie at 1008 goes to the stream that is listed first. synchronized.sbfs is the same feed.
version: 1
streams:
  - name: InQuotes
    file: quotes.csv
    header: false
    fields: [{name: time, type: int}, {name: sym, type: string}, {name: price, type: double}]
    pace: {column: 1}
    syncGroup: market
  - name: InTrades
    file: trades.csv
    header: false
    fields: [{name: time, type: int}, {name: price, type: double}, {name: id, type: string}, {name: sym, type: string}]
    pace: {column: 1}
    syncGroup: market
outputs:
  - {from: [InQuotes, InTrades], offsets: true, expect: synchronized.expected.csv}
