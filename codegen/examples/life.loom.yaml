# Conway's Game of Life on a torus: the root reads the board from a file, and neighbours trade halo rows.
format: 1
name: life
language: c
parameters:
  generations: {type: int, default: 100}
  # Its first line has the rows and columns. Then '#' is a live cell, and '.' a dead one.
  board_file: {type: string, default: life.txt}
files:
  - life.txt
processes:
  strip:
    count: rest
    constants:
      above: (me - 1) % count
      below: (me + 1) % count
    variables:
      shape: int[2]
      h: int
      w: int
      board: char[,]
      cells: char[,]
      fresh: char[,]
    steps:
      - if: me == 0
        then:
          - code: read the size
            changes: [shape]
            c: |
              FILE *in = fopen(board_file, "r");
              if (!in || fscanf(in, "%d %d",
                      &shape[0], &shape[1]) != 2)
                  fail("cannot read %s", board_file);
              fclose(in);
            python: |
              with open(board_file) as file:
                  words = file.readline().split()
              shape = [int(word) for word in words]
          - resize: board[shape[0], shape[1]]
          - code: read the cells
            changes: [board]
            c: |
              FILE *in = fopen(board_file, "r");
              char mark = '.';
              if (!in || fscanf(in, "%*d %*d") != 0)
                  fail("cannot read %s", board_file);
              for (int i = 0; i < shape[0]; i++)
                  for (int j = 0; j < shape[1]; j++) {
                      if (fscanf(in, " %c", &mark) != 1)
                          fail("too few cells");
                      board[i][j] = mark == '#';
                  }
              fclose(in);
            python: |
              with open(board_file) as file:
                  rows = file.read().split()[2:]
              board = [[mark == "#" for mark in row]
                       for row in rows]
      - broadcast: shape
      - set: h = block_size(shape[0], count, me)
      - set: w = shape[1]
      - require: h >= 1
        message: the board has fewer rows than there are ranks
      # Rows 0 and h + 1 are the halo: copies of the neighbours' edge rows.
      - resize: cells[h + 2, w]
      - resize: fresh[h + 2, w]
      - scatter: board
        into: cells[1:h + 1]
        counts: block_size(shape[0], count, r)
      - for: generation in range(generations)
        do:
          - exchange: cells[1]
            into: cells[h + 1]
            channel: up
            to: above
            from: below
          - exchange: cells[h]
            into: cells[0]
            channel: down
            to: below
            from: above
          - code: live or die
            changes: [fresh]
            cost: 1e-8 * h * w
            c: |
              for (int i = 1; i <= h; i++)
                  for (int j = 0; j < w; j++) {
                      int west = (j + w - 1) % w;
                      int east = (j + 1) % w;
                      int near = -cells[i][j];
                      for (int k = i - 1; k <= i + 1; k++)
                          near += cells[k][west]
                                + cells[k][j]
                                + cells[k][east];
                      fresh[i][j] = near == 3
                          || (near == 2 && cells[i][j]);
                  }
            python: |
              own = cells[1:-1]
              tall = cells[:-2] + own + cells[2:]
              near = (np.roll(tall, 1, axis=1) + tall
                      + np.roll(tall, -1, axis=1) - own)
              stays = (near == 2) & (own == 1)
              fresh[1:-1] = (near == 3) | stays
          - swap: [cells, fresh]
      - gather: cells[1:h + 1]
        into: board
        counts: block_size(shape[0], count, r)
      - if: me == 0
        then:
          - code: show the board
            changes: []
            c: |
              for (int i = 0; i < shape[0]; i++) {
                  for (int j = 0; j < w; j++)
                      putchar(board[i][j] ? '#' : '.');
                  putchar('\n');
              }
            python: |
              for row in board:
                  print("".join(".#"[x] for x in row))
          - print: "{sum(board)} alive after {generations} generations"
