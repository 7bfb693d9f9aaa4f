# Merges the workers' bars by the feed clock, and prints them.
streams:
  - name: bars
    nats:
      - ${NATS}/bars.0
      - ${NATS}/bars.1
