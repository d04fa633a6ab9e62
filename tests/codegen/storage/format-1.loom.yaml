# Every key and every kind of step of format 1. This file must open for ever: do not edit it.
format: 1
name: every key
language: python
parameters:
  n: {type: int, default: 12}  # rows
  tolerance: {type: double, default: 1e-3}
  how: {type: string, default: standard}
requires:
  - size >= 2  # a boss and a worker
  - n >= worker.count
types:
  Body: {pos: "double[3]", id: int}
  Best:
    value: double
    where: int
preamble:
  c: "#include <math.h>"
  cpp: |
    #include <cmath>
    using std::sin;
  python: import math
files:
  - data/input.txt
flags: -O1 -DNOTE='"two words"'
processes:
  boss:
    count: 1
    variables:
      w: int
      total: long
      table: double[n, 2]
    steps:
      # Hear from everyone.
      - for: k in range(2 * worker.count)
        do:
          - select:
              - receive: total
                channel: result
                sender: w
                do:
                  - print: "{w}: {total:4d}"
              - receive: null  # only a signal
                channel: done
            from: any
      - scatter: table
        hub: all
        root: boss
        counts: 0 if r == 0 else block_size(n, worker.count, r - 1)

  # The workers.
  worker:
    count: rest
    grid: {dims: [auto, 1], wrap: [true, false]}
    groups:
      line: coords[0]
    constants:
      h: block_size(n, count, me)
    variables:
      x: long
      y: long
      ratio: float
      word: char[8]
      body: Body
      best: Best
      rows: double[,]
      each: int[count]
      ones: int[count]
      got: int[]
    steps:
      - require: h > 0
        message: rank {me} has no rows
      # The real work.
      - code: compute
        id: the-work
        changes: [x]
        cost: 1e-6 * h
        c: |
          // a comment of the code
          x = h;
        cpp: x = h;
        python: |
          # a comment of the code
          x = h
      - send: x
        channel: result
        to: 0  # the boss
        mode: how
        request: out
      - wait: out
      - send: null
        channel: done
      - receive: y
        channel: echo
        from: me
        request: back
      - send: x
        channel: echo
        to: me
      - wait: back
      - exchange: x
        into: y
        channel: shift
        to: neighbor(0, 1)
        from: neighbor(0, -1)
      - swap: [x, y]
      - resize: got[count]
      - set: ones = 1
      - scatter: rows
        hub: all
        root: boss
      - barrier:
        over: line
      - broadcast: body
        root: count - 1
      - reduce: x
        into: y
        op: max
        root: 0
      - allreduce: best
        op: minloc
      - scan: x
        into: y
        exclusive: true
      - gather: me
        into: each
      - allgather: me
        into: each
      - alltoall: each
        into: got
        counts: ones
        into_counts: ones
      - while: true
        do:
          - if: x > 0
            then:
              - set: x = x // 2
            else:
              - break
layout:
  processes:
    boss: [0, 0]
    worker: [400, -20]
  hubs:
    all: [200, 300]
  folded:
    - the-work
# The end.
