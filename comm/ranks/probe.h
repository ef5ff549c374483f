// Whether the links between nodes are slow.
#ifndef COMM_RANKS_PROBE_H
#define COMM_RANKS_PROBE_H

#include "comm/ranks/world.h"

// MPI sends a message up to this size at once, and a longer one after a handshake. On a slow link
// the handshake waits behind the data, and the link idles. On a fast one, short messages would cost
// more of the cores than they save.
enum { EAGER_BYTES = 16000 };
#define SLOW_BYTES_PER_SECOND 1.5e9

// Collective. Times a few messages around a ring of the nodes. `memory` has PROBE_BYTES.
enum { PROBE_BYTES = 256 << 10 };
bool links_are_slow(const World *world, char *memory);

#endif
