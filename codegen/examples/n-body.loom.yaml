# Gravity between all pairs: blocks of bodies go round a ring, one in use while the next arrives.
format: 1
name: n-body
language: c
parameters:
  n: {type: int, default: 600}
  ticks: {type: int, default: 8}
  dt: {type: double, default: 0.01}
requires:
  - n >= size
types:
  Body: {pos: "double[3]", vel: "double[3]", mass: double}
processes:
  node:
    count: rest
    constants:
      own: block_size(n, count, me)
      # All messages are as long as the largest block. A spare body has no mass, so it pulls nothing.
      room: block_size(n, count, 0)
    variables:
      bodies: Body[room]
      guests: Body[room]
      arriving: Body[room]
      energy: double
    steps:
      - code: place my bodies
        changes: [bodies]
        cost: 5e-8 * own
        c: |
          int first = block_start(n, count, me);
          for (int i = 0; i < own; i++) {
              double k = first + i;
              for (int d = 0; d < 3; d++)
                  bodies[i].pos[d] = sin(k * (d + 1));
              bodies[i].mass = 1.0 / n;
          }
        python: |
          k = block_start(n, count, me) + np.arange(own)
          angles = np.outer(k, [1, 2, 3])
          bodies.pos[:own] = np.sin(angles)
          bodies.mass[:own] = 1 / n
      - for: tick in range(ticks)
        do:
          - set: guests = bodies
          - for: stage in range(count)
            do:
              # The last guests have been everywhere else already.
              - if: stage < count - 1
                then:
                  - receive: arriving
                    channel: ring
                    from: (me - 1) % count
                    request: passing
                  - send: guests
                    channel: ring
                    to: (me + 1) % count
                    request: passing
              - code: feel the guests' pull
                changes: [bodies]
                cost: 5e-9 * own * room
                c: |
                  for (int i = 0; i < own; i++)
                      for (int j = 0; j < room; j++) {
                          /* 0.01 softens close encounters */
                          double gap[3], r2 = 0.01;
                          for (int d = 0; d < 3; d++) {
                              gap[d] = guests[j].pos[d]
                                     - bodies[i].pos[d];
                              r2 += gap[d] * gap[d];
                          }
                          double pull = dt * guests[j].mass
                                      / (r2 * sqrt(r2));
                          for (int d = 0; d < 3; d++)
                              bodies[i].vel[d] += pull * gap[d];
                      }
                python: |
                  gap = guests.pos - bodies.pos[:own, None]
                  # 0.01 softens close encounters
                  r2 = (gap * gap).sum(axis=2) + 0.01
                  pull = dt * guests.mass / r2**1.5
                  kicks = pull[:, :, None] * gap
                  bodies.vel[:own] += kicks.sum(axis=1)
              - wait: passing
              - swap: [guests, arriving]
          - code: move
            changes: [bodies, energy]
            cost: 5e-9 * own
            c: |
              energy = 0;
              for (int i = 0; i < own; i++)
                  for (int d = 0; d < 3; d++) {
                      double v = bodies[i].vel[d];
                      bodies[i].pos[d] += dt * v;
                      energy += bodies[i].mass * v * v / 2;
                  }
            python: |
              bodies.pos += dt * bodies.vel
              v2 = (bodies.vel**2).sum(axis=1)
              energy = (bodies.mass * v2).sum() / 2
      - reduce: energy
      - if: me == 0
        then:
          - print: "kinetic energy {energy:.6e}"
