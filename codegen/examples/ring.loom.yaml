# A token travels round a ring of ranks, and each adds one to it.
format: 1
name: ring
language: c
parameters:
  laps: {type: int, default: 3}
requires:
  - size >= 2
processes:
  node:
    count: rest
    constants:
      left: (me - 1) % count
      right: (me + 1) % count
    variables:
      token: int
    steps:
      - for: lap in range(laps)
        do:
          # Rank 0 holds the token at first. Everyone else has to wait for it.
          - if: me != 0
            then:
              - receive: token
                channel: pass
                from: left
          - set: token = token + 1
          - send: token
            channel: pass
            to: right
          - if: me == 0
            then:
              - receive: token
                channel: pass
                from: left
      - if: me == 0
        then:
          - print: "token {token}"
