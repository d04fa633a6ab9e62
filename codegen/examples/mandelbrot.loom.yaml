# A farm draws the Mandelbrot set into mandelbrot.pgm. Compare the balance "dynamic" with "static".
format: 1
name: mandelbrot
language: c
parameters:
  width: {type: int, default: 600}
  height: {type: int, default: 480}
  bands: {type: int, default: 20}
  balance: {type: string, default: dynamic}
requires:
  - size >= 2
  - min(width, height, bands) >= 1
  - balance == "dynamic" or balance == "static"
processes:
  master:
    count: 1
    constants:
      # A static balance gives each worker one band, however long that takes.
      tasks: bands if balance == "dynamic" else worker.count
    variables:
      image: char[height, width]
      done: int
      idle: int
      top: int
      bottom: int
    steps:
      - for: w in range(min(worker.count, tasks))
        do:
          - send: w
            channel: task
            to: w
      # Whoever hands in a band gets the next one.
      - for: k in range(tasks)
        do:
          - receive: done
            channel: finished
            from: any
            sender: idle
          - set: top = block_start(height, tasks, done)
          - set: bottom = block_start(height, tasks, done + 1)
          - receive: image[top:bottom]
            channel: pixels
            from: idle
          - if: k + worker.count < tasks
            then:
              - send: k + worker.count
                channel: task
                to: idle
      - for: w in range(worker.count)
        do:
          - send: null
            channel: stop
            to: w
      - code: write the image
        changes: []
        cost: 1e-9 * width * height
        c: |
          FILE *out = fopen("mandelbrot.pgm", "wb");
          if (!out)
              fail("cannot write the image");
          fprintf(out, "P5 %d %d 255\n",
                  width, height);
          fwrite(&image[0][0], width, height, out);
          fclose(out);
        python: |
          head = f"P5 {width} {height} 255\n"
          with open("mandelbrot.pgm", "wb") as out:
              out.write(head.encode())
              out.write(image.tobytes())
      - print: "wrote mandelbrot.pgm: {tasks} bands, {sum(image)} iterations"
  worker:
    count: rest
    constants:
      tasks: bands if balance == "dynamic" else count
    variables:
      task: int
      band: char[,]
    steps:
      - while: true
        do:
          - select:
              - receive: task
                channel: task
                do:
                  - resize: band[block_size(height, tasks, task), width]
                  - code: iterate z * z + c
                    changes: [band]
                    cost: 5e-7 * len(band) * width * (1 - max(abs(2 * task + 1 - tasks), 0.5) / tasks)
                    c: |
                      int top = block_start(height, tasks, task);
                      for (int i = 0; i < len(band); i++)
                          for (int j = 0; j < width; j++) {
                              double a = 3.0 * j / width - 2.1;
                              double b = 2.4 * (top + i) / height;
                              double x = 0, y = 0;
                              int k = 0;
                              b -= 1.2;
                              while (k < 255 && x*x + y*y <= 4) {
                                  double next = x*x - y*y + a;
                                  y = 2*x*y + b;
                                  x = next;
                                  k++;
                              }
                              band[i][j] = k;
                          }
                    python: |
                      top = block_start(height, tasks, task)
                      i, j = np.indices(band.shape)
                      a = 3.0 * j / width - 2.1
                      b = 2.4 * (top + i) / height - 1.2
                      z = np.zeros_like(a + 1j * b)
                      c = a + 1j * b
                      for k in range(255):
                          # Keep only the points still inside.
                          near = abs(z) <= 2
                          i, j = i[near], j[near]
                          z, c = z[near], c[near]
                          band[i, j] += 1
                          z = z * z + c
                  - send: task
                    channel: finished
                  - send: band
                    channel: pixels
              - receive: null
                channel: stop
                do:
                  - break
