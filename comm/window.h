// Memory that the ranks of one node share.
#ifndef COMM_WINDOW_H
#define COMM_WINDOW_H

#include "comm/world.h"

// Collective over the world, and every rank gets the same result. Each `team` with `bytes` above 0
// gets a window of that size, on a page boundary and with its pages in place. False when shared
// memory is too small. Free a window that is not MPI_WIN_NULL whatever the result.
bool window_open(const World *world, MPI_Comm team, int64_t bytes, MPI_Win *window, char **memory);

#endif
