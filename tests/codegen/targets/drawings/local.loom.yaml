# 1 rank:
# | 7 -3 0.1 0.10000000149 true a"b\c $5 100% ??/ é {}
# | [    7] [7    ] [+7] [00007] [ff] [7.00] [  hi] [hi  ]
# | 5 5 5 0 0 0
# | 5 5 5 1 2 0 / 5 1 / 18 0 5
# | 1 2 3 4 / 1 1 2 3 / 1 3
# | 2 3 / 0 0 0 0 0 0 / 0 0 0 0 0 9 / 2
# | 3 2
# | 4 1.5 2.5 0 / 4 / 8
# | 9 6 3 / 0 1 2 / 4 2
# | ok 200
# | 6 2 3 18 5 3 4 2 1
# | 1 2 / 9 9 / 11 3
format: 1
name: "math"
parameters:
  n: {type: int, default: 3}
  word: {type: string, default: hi}
  unused: {type: double, default: 1}
types:
  Inner: {tag: char, id: int}
  Body: {inner: Inner, pos: "double[3]"}
preamble:
  c: "static int allocate(int x) { return x + 1; }"
  python: |
    def say(x):
        return x + 1
processes:
  only:
    count: 1
    constants:
      idle: n + 1
    variables:
      status: int
      never: double
      written: int
      x: long
      single: float
      u: int[2, n]
      a: int[4]
      b: int[]
      grid: long[,]
      other: long[,]
      one: Body
      many: Body[2]
      seen: int[3]
      text: char[5]
      answers: int[9]
      p: int[2]
      q: int[2]
    steps:
      - set: status = 7
      - set: written = 1
      - set: single = 0.1
      - print: '{status} {-status // 3} {0.1} {single:.11f} {word == "hi"} a"b\c $5 100% ??/ é {{}}'
      - print: "[{status:5d}] [{status:<5d}] [{status:+d}] [{status:05d}] [{255:x}] [{status:.2f}] [{word:>4s}] [{word:4s}]"
      - set: u[0] = status - 2
      - print: "{u}"
      - set: u[1, 0] = 1
      - set: u[1, 1] = 2
      - print: "{u} / {u[:, 0]} / {sum(u)} {min(u[:, 2])} {max(u)}"
      - for: i in range(len(a))
        do:
          - set: a[i] = i + 1
      - set: b = a
      - set: a[1:4] = a[0:3]
      - set: p = b[::2]
      - print: "{b} / {a} / {p}"
      - resize: grid[2, n]
      - set: other = grid
      - code: "index a resizable array \\"
        c: grid[1][2] = 9;
        python: grid[1][2] = 9
      - swap: [grid, other]
      - print: "{len(grid)} {len(grid[0])} / {grid} / {other} / {len(other)}"
      - swap: ["a[2]", "a[3]"]
      - print: "{a[2]} {a[3]}"
      - set: one.inner.id = 4
      - set: one.pos[0] = 1.5
      - set: one.pos[1] = 2.5
      - set: many[1] = one
      - code: use records
        c: one.inner.id = many[1].inner.id * 2;
        python: |
          one = many[1]
          one.inner.id = many[1].inner.id * 2
      - print: "{many[1].inner.id} {many[1].pos} / {many[0].inner.id + many[1].inner.id} / {one.inner.id}"
      - set: x = 0
      - for: i in range(9, x, -n)
        do:
          - set: seen[x] = i
          - set: x += 1
      - for: i in range(x)
        do:
          - set: a[i] = i
          - set: x = 0
      - while: true
        do:
          - set: x += 2
          - if: x > 3
            then:
              - break
      - if: x > 100
      - print: "{seen} / {a[0:3]} / {x} {x // 2}"
      - code: spell
        c: |
          text[0] = 'o'; text[1] = 'k';
          text[3] = 200;
        python: text = list(b"ok\0\xc8\0")
      - print: "{text:s} {text[3]}"
      - code: the language's functions
        c: |
          int n = 100;
          answers[0] = len(u) * len(u[0]) + n - 100;
          answers[1] = min(2, 8);
          answers[2] = block_size(10, 4, 1);
          answers[3] = sum(u);
          answers[4] = allocate(isqrt(17));
          answers[5] = ceil_log2(5);
          answers[6] = abs(-2.5) * 2 - 1;
          answers[7] = block_owner(10, 4, 6);
          answers[8] = only.count * (time() >= 0);
        python: |
          note = """two
            lines"""
          answers = [len(u) * len(u[0]), min(2, 8), block_size(10, 4, 1), u.sum(), say(isqrt(17)), ceil_log2(5),
                     len(note) - 7, block_owner(10, 4, 6), only.count * (time() >= 0)]
      - print: "{answers}"
      - code: assigning copies
        c: |
          p[0] = p[1] = 9; q[0] = 1; q[1] = 2;
          for (int i = 0; i < 2; i++) { int kept = p[i]; p[i] = q[i]; q[i] = kept; }
          x = 11, status = 3;
        python: |
          é = "é"; p = 9; q = [1, 2]
          p, q = q, p
          x, status = np.int32(11), 3.7
      - print: "{p} / {q} / {x} {status}"
