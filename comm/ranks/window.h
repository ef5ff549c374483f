// Memory that the ranks of a node share. Each rank has a segment of it.
#ifndef COMM_RANKS_WINDOW_H
#define COMM_RANKS_WINDOW_H

#include "comm/ranks/world.h"

// Left free for MPI's own use.
enum { SHARED_MEMORY_MARGIN = 4 << 20 };

typedef struct {
    bool open;
    MPI_Win handle;
    int ranks;
    int64_t bytes; // of this rank's segment
} Window;

typedef struct {
    char *data; // on a page boundary
    int64_t bytes;
} Segment;

// Collective. Replaces the window by one where this rank has `bytes`.
// False on every rank, with the window closed, when a node's shared memory is too small.
bool window_resize(Window *window, const World *world, int64_t bytes);
// Collective over the node.
void window_close(Window *window);
// Local. The segment of a rank on this node.
Segment window_segment(const Window *window, const World *world, int rank);
// Local. Maps pages before they are timed. False when shared memory cannot back them.
bool window_populate(char *memory, int64_t bytes);

#endif
