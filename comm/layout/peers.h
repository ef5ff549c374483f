// The ranks that a rank trades entries with in a redistribution. They are found from the rank's own
// blocks, so the time does not grow with the number of ranks. No MPI.
#ifndef COMM_LAYOUT_PEERS_H
#define COMM_LAYOUT_PEERS_H

#include "comm/layout/matrix.h"
#include "comm/ranks/groups.h"

// The peers of a line's member, by how far after it they come, or how far before it.
typedef struct {
    Line line;
    bool come_after;
    uint64_t *distances; // a bit for each
    int *scratch, ranks;
} Peers;

void peers_arrange(Peers *peers, int ranks, Arena *arena);
// Finds every other member of the line that holds some of `mine` in `theirs`, and maybe others.
void peers_find(Peers *peers, Line line, bool come_after, Part mine, const Matrix *theirs);
// The next peer's distance after this one, or 0 when there is none. The first comes after 0.
int peers_next(const Peers *peers, int distance);
int peers_rank(const Peers *peers, int distance);

#endif
