format: 1
name: ring
language: c
parameters:
  laps: {type: int, default: 1}
  seed: {type: int, default: 1}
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
      - if: me == 0
        then:
          - set: token = seed
      - for: lap in range(laps)
        do:
          - if: me != 0
            then:
              - receive: token
                channel: pass
                from: left
          - set: token = (token * 3 + me) % 1000003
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
          - print: "the token is {token}"
