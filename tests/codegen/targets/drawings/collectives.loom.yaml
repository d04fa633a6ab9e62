# 5 ranks:
# | sink 10 / 0 1 1 2 2 2 3 3 3 3
# | 0 grid 2x2 at 0 0 right 1 up none row 0/2 sum 1 told 0 7 8
# | 1 grid 2x2 at 0 1 right 0 up none row 1/2 sum 1 told 0 7 8
# | 2 grid 2x2 at 1 0 right 3 up 0 row 0/2 sum 5 told 0 7 8
# | 3 grid 2x2 at 1 1 right 2 up 1 row 1/2 sum 5 told 0 7 8
# | 0 scans 1 0 best 9 at 2 part 0 1 all 0 1 2 3 dealt 0 10 20 30 uneven 0 1 2 3 column 0 6 0 4
# | 1 scans 3 1 best 9 at 2 part 2 3 all 0 1 2 3 dealt 1 11 21 31 uneven 0 0 1 1 2 2 3 3 column 0 6 0 4
# | 2 scans 6 3 best 9 at 2 part 4 all 0 1 2 3 dealt 2 12 22 32 uneven  column 0 6 0 4
# | 3 scans 10 6 best 9 at 2 part 5 all 0 1 2 3 dealt 3 13 23 33 uneven  column 0 6 0 4
# | 1 most 3 gathered 0 2 4 6 8 10
format: 1
name: collectives
types:
  Best: {value: double, where: int}
processes:
  sink:
    count: 1
    variables:
      total: long
      pieces: int[]
      news: int[3]
    steps:
      - set: news[1] = 7
      - set: news[2] = 8
      - broadcast: news
        hub: all
        root: sink
      - reduce: total
        hub: all
        root: sink
      - gather: null
        into: pieces
        hub: all
        root: sink
      - barrier:
        hub: all
      - print: "sink {total} / {pieces}"
  tile:
    count: rest
    grid: {dims: [auto, auto], wrap: [false, true]}
    groups:
      row: coords[0]
    variables:
      news: int[]
      mine: int[me + 1]
      across: int
      upto: int
      before: int
      best: Best
      whole: int[6]
      part: int[]
      all: int[count]
      out: int[count]
      dealt: int[count]
      counts: int[count]
      uneven: int[]
      m: int[2, 2]
      most: int
    steps:
      - broadcast: news
        hub: all
        root: sink
      - reduce: me + 1
        hub: all
        root: sink
      - set: mine = me
      - gather: mine
        hub: all
        root: sink
      - barrier:
        hub: all
      - allreduce: me
        into: across
        over: row
      - print: >-
          {me} grid {dims[0]}x{dims[1]} at {coords[0]} {coords[1]} right {neighbor(1, 1)}
          up {"none" if at(coords[0] - 1, coords[1]) == none else "0" if me == 2 else "1"}
          row {row.me}/{row.count} sum {across} told {news}
      - scan: me + 1
        into: upto
      - scan: me + 1
        into: before
        exclusive: true
      - set: best.value = 9 - abs(me - 2)
      - set: best.where = me
      - allreduce: best
        op: maxloc
      - for: i in range(6)
        do:
          - set: whole[i] = i if me == 0 else -1
      - scatter: whole
        into: part
      - allgather: me
        into: all
      - for: i in range(count)
        do:
          - set: out[i] = 10 * me + i
      - alltoall: out
        into: dealt
      - set: out = me
      - set: counts[0] = 1
      - set: counts[1] = 2
      - alltoall: out
        into: uneven
        counts: counts
      - set: m[0, 1] = me
      - set: m[1, 1] = 1
      - allreduce: m[:, 1]
      - print: "{me} scans {upto} {before} best {best.value} at {best.where} part {part} all {all} dealt {dealt} uneven {uneven} column {m}"
      - set: most = me
      - reduce: most
        op: max
        root: 1
      - for: i in range(6)
        do:
          - set: whole[i] = 2 * i if block_owner(6, count, i) == me else -1
      - gather: whole
        root: 1
      - if: me == 1
        then:
          - print: "{me} most {most} gathered {whole}"
