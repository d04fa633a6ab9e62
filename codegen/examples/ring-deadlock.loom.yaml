# Every rank sends before it receives: fine with n = 1, stuck for ever with large messages.
format: 1
name: ring-deadlock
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
      - set: mine = me + 1
      # MPI may buffer a small message. A large one waits for its receiver, who is sending too.
      - send: mine
        channel: pass
        to: right
      - receive: heard
        channel: pass
        from: left
      - print: "rank {me} heard {heard[n - 1]}"
