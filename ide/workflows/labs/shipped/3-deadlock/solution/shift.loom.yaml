format: 1
name: shift
language: c
parameters:
  n: {type: int, default: 1}
requires:
  - size >= 2
  - n >= 1
processes:
  node:
    count: rest
    constants:
      left: (me - 1) % count
      right: (me + 1) % count
    variables:
      mine: int[n]
      heard: int[n]
    steps:
      - set: mine = me + 1
      - exchange: mine
        into: heard
        channel: pass
        to: right
        from: left
      - print: "rank {me} heard {sum(heard)}"
