format: 1
parameters:
  n: {type: int, default: 10}
processes:
  node:
    count: rest
    grid: {dims: [auto, auto]}
    constants:
      h: block_size(n, dims[0], coords[0])
      w: block_size(n, dims[1], coords[1])
    variables:
      matrix: double[n if me == 0 else 0, n]
      tile: double[h, w]
      top: int
      bottom: int
      left: int
      right: int
    steps:
      - receive: tile
        channel: deal
        from: 0
        request: moving
      - if: me == 0
        then:
          - code: make the input
            changes: [matrix]
            c: |
              for (int row = 0; row < n; row++)
                  for (int col = 0; col < n; col++)
                      matrix[row][col] = row * n + col;
            python: |
              matrix[:] = np.arange(n * n).reshape(n, n)
          - for: i in range(dims[0])
            do:
              - set: top = block_start(n, dims[0], i)
              - set: bottom = block_start(n, dims[0], i + 1)
              - for: j in range(dims[1])
                do:
                  - set: left = block_start(n, dims[1], j)
                  - set: right = block_start(n, dims[1], j + 1)
                  - send: matrix[top:bottom, left:right]
                    channel: deal
                    to: at(i, j)
      - wait: moving
      - code: work on my part
        changes: [tile]
        c: |
          for (int row = 0; row < h; row++)
              for (int col = 0; col < w; col++)
                  tile[row][col] *= 2;
        python: |
          tile *= 2
      - send: tile
        channel: collect
        to: 0
        request: moving
      - if: me == 0
        then:
          - for: i in range(dims[0])
            do:
              - set: top = block_start(n, dims[0], i)
              - set: bottom = block_start(n, dims[0], i + 1)
              - for: j in range(dims[1])
                do:
                  - set: left = block_start(n, dims[1], j)
                  - set: right = block_start(n, dims[1], j + 1)
                  - receive: matrix[top:bottom, left:right]
                    channel: collect
                    from: at(i, j)
          - print: "the doubled entries add up to {sum(matrix):.0f}"
      - wait: moving
