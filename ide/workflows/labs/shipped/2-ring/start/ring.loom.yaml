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
    variables:
      token: int
    steps:
      - if: me == 0
        then:
          - set: token = seed
      - for: lap in range(laps)
        do:
          - set: token = (token * 3 + me) % 1000003
      - if: me == 0
        then:
          - print: "the token is {token}"
