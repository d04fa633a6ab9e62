# Every form of a parallel loop.
format: 1
name: loops
parameters:
  n: {type: int, default: 37}
  how: {type: string, default: dynamic}
types:
  Pair: {a: int, b: double}
processes:
  node:
    count: rest
    variables:
      total: long
      product: double
      least: int
      most: float
      all_small: int
      any_seven: char
      x: int
      unused: int
      chunk: int
      squares: long[n]
      pairs: Pair[n, 2]
      grid: int[,]
    steps:
      - set: total = 1000
      - set: product = 0.5
      - set: least = 5
      - set: most = -9
      - set: all_small = 1
      - set: x = 77
      - set: chunk = 5
      - resize: grid[n, 3]
      - parallel: i in range(n)
        reduction: [sum(total), prod(product), min(least), max(most), and(all_small), or(any_seven)]
        private: x, unused
        do:
          - set: x += i * i
          - set: unused = i
          - set: squares[i] = x
          - set: total = x + total - 1
          - set: product *= 2 if i % 10 == 0 else 1
          - set: least = min(least, 20 - i)
          - if: -3 - i > most
            then:
              - set: most = -3 - i
          - set: all_small = all_small and i < 30
          - set: any_seven = any_seven or i == 7
          - set: grid[i] = i + 1
          - set: pairs[i, 0].a = i
          - swap: ["pairs[i, 0]", "pairs[i, 1]"]
      - print: "{total} {product} {least} {most} {all_small} {any_seven} {x} {sum(squares)} {sum(grid)} {pairs[9, 1].a}"
      - set: total = 0
      - parallel: i in range(n, -1, -3)
        reduction: sum(total)
        schedule: how
        chunk: chunk
        do:
          - for: j in range(100)
            do:
              - if: j > i
                then:
                  - break
              - code: count
                c: total += j;
                python: total += j
      - parallel: i in range(2, n, chunk - 7)
        schedule: dynamic
        do:
          - print: never
      - parallel: i in range(n - 1, 0, chunk - 7)
        reduction: sum(total)
        chunk: 1000
        do:
          - set: total += i
          - if: i == 4
            then:
              - print: "row {grid[i]}"
      - parallel: i in range(n)
      - print: "{total}"
