# Three cures for ring-deadlock, one after another: take turns, exchange, or do not block.
format: 1
name: ring-cures
language: c
parameters:
  n: {type: int, default: 100000}
  wrap: {type: int, default: 1}  # 0 cuts the ring open into a line
requires:
  - size >= 2
  - n >= 1
processes:
  node:
    count: rest
    grid: {dims: [auto], wrap: [wrap != 0]}
    constants:
      left: neighbor(0, -1)
      right: neighbor(0, 1)
    variables:
      mine: int[n]
      heard: int[n]
    steps:
      # First cure: even ranks send while odd ranks receive, and then the other way round.
      - set: mine = me + 1
      - if: me % 2 == 0
        then:
          - send: mine
            channel: turns
            to: right
          - receive: heard
            channel: turns
            from: left
        else:
          - receive: heard
            channel: turns
            from: left
          - send: mine
            channel: turns
            to: right
      - print: "in turns: rank {me} heard {heard[n - 1]}"
      # Second cure: one call does both, and MPI finds an order.
      - set: mine = 10 * (me + 1)
      - exchange: mine
        into: heard
        channel: both
        to: right
        from: left
      - print: "exchange: rank {me} heard {heard[n - 1]}"
      # Third cure: start the send, receive, and only then wait for the send.
      - set: mine = 100 * (me + 1)
      - send: mine
        channel: early
        to: right
        request: sending
      - receive: heard
        channel: early
        from: left
      - wait: sending
      - print: "nonblocking: rank {me} heard {heard[n - 1]}"
