format: 1
name: mandelbrot
language: c
parameters:
  width: {type: int, default: 600}
  height: {type: int, default: 250}
  depth: {type: int, default: 1000}
processes:
  node:
    count: rest
    variables:
      image: int[height, width]
      work: long[1]
      works: long[count]
    steps:
      - for: row in range(me, height, count)
        do:
          # Whole numbers with 24 binary places give the same picture on every machine.
          - code: draw the row
            changes: [image]
            c: |
              const long one = 1L << 24;
              long b = 5 * one * row / (4 * height);
              for (int j = 0; j < width; j++) {
                  long a = 3 * one * j / width - 2 * one;
                  long x = 0, y = 0;
                  int k = 0;
                  while (k < depth && x * x + y * y <= 4 * one * one) {
                      long next = ((x * x - y * y) >> 24) + a;
                      y = ((2 * x * y) >> 24) + b;
                      x = next;
                      k++;
                  }
                  image[row][j] = k;
              }
          - set: work[0] += sum(image[row])
      - gather: work
        into: works
      # A row is zero on every rank but the one that drew it.
      - reduce: image
      - if: me == 0
        then:
          - for: other in range(count)
            do:
              - print: "rank {other} made {works[other]} iterations"
          - print: "in all {sum(image)} iterations"
          - code: write the picture
            changes: []
            c: |
              FILE *out = fopen("mandelbrot.pgm", "wb");
              if (!out)
                  fail("cannot write the picture");
              fprintf(out, "P5 %d %d 255\n", width, height);
              for (int i = height - 1; i >= 0; i--)
                  for (int j = 0; j < width; j++)
                      fputc(image[i][j] == depth ? 0 : 255 - image[i][j] % 32 * 7, out);
              fclose(out);
