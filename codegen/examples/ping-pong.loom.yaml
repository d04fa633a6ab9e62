# Latency and bandwidth: rank 0 bounces ever larger messages off each other rank in turn.
format: 1
name: ping-pong
language: c
parameters:
  largest: {type: int, default: 262144}  # bytes
  rounds: {type: int, default: 50}
  mode: {type: string, default: standard}  # or synchronous, or buffered
requires:
  - size >= 2
  - largest >= 1
  - rounds >= 1
processes:
  ping:
    count: 1
    variables:
      ball: char[largest]
      start: double
      one_way: double
    steps:
      - for: partner in range(pong.count)
        do:
          # Sizes grow eightfold: 1, 8, 64, ...
          - for: k in range(0, log2(largest) + 1, 3)
            do:
              # The clock must not count the time until the partner is ready.
              - receive: null
                channel: ready
                from: partner
              - set: start = time()
              - for: trip in range(rounds)
                do:
                  - send: ball[:1 << k]
                    channel: serve
                    to: partner
                    mode: mode
                  - receive: ball[:1 << k]
                    channel: back
                    from: partner
              - set: one_way = (time() - start) / (2 * rounds)
              - print: "rank {partner + 1} {1 << k:8d} B {one_way * 1e6:10.3f} us {(1 << k) / one_way / 1e6:9.1f} MB/s"
  pong:
    count: rest
    variables:
      ball: char[largest]
    steps:
      - for: k in range(0, log2(largest) + 1, 3)
        do:
          - send: null
            channel: ready
          - for: trip in range(rounds)
            do:
              - receive: ball[:1 << k]
                channel: serve
              - send: ball[:1 << k]
                channel: back
                mode: mode
