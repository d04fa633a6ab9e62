# Floyd's shortest paths by blocks of rows: whoever owns row k broadcasts it.
format: 1
name: floyd
language: c
parameters:
  n: {type: int, default: 300}  # towns
requires:
  - n >= 1
processes:
  node:
    count: rest
    constants:
      first: block_start(n, count, me)
      rows: block_size(n, count, me)
    variables:
      dist: int[rows, n]
      via: int[n]
      owner: int
      total: long
    steps:
      - code: make up the roads
        changes: [dist]
        cost: 3e-9 * rows * n
        c: |
          for (int y = 0; y < rows; y++)
              for (int j = 0; j < n; j++) {
                  int i = first + y;
                  int road = (i * 37 + j * j) % 97 + 1;
                  dist[y][j] = i == j ? 0 : road;
              }
        python: |
          y, j = np.indices((rows, n))
          i = first + y
          road = (i * 37 + j * j) % 97 + 1
          dist = np.where(i == j, 0, road)
      - for: k in range(n)
        do:
          - set: owner = block_owner(n, count, k)
          - if: me == owner
            then:
              - set: via = dist[k - first]
          - broadcast: via
            root: owner
          - code: try the way through town k
            changes: [dist]
            cost: 1e-9 * rows * n
            c: |
              for (int y = 0; y < rows; y++)
                  for (int j = 0; j < n; j++) {
                      int way = dist[y][k] + via[j];
                      if (way < dist[y][j])
                          dist[y][j] = way;
                  }
            python: |
              ways = dist[:, k, None] + via
              dist = np.minimum(dist, ways)
      - reduce: sum(dist)
        into: total
      - if: me == 0
        then:
          - print: "all shortest paths add up to {total}"
