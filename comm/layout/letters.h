// The part of a redistribution that stays within a node, in the same order as lanes.h has. A rank
// fills each letter with the entries for as many of its peers as there is room for.
#ifndef COMM_LAYOUT_LETTERS_H
#define COMM_LAYOUT_LETTERS_H

#include "comm/layout/move.h"

// The peer that a rank is writing to, or reading from.
typedef struct {
    int distance, rank;
    Overlap overlap; // has no entries left when there are no more peers
    RowRun *runs;
} Correspondent;

typedef struct {
    const Move *move;
    Correspondent ways[WAYS];
} Letters;

// By way, for a part of that many rows.
void letters_arrange(Letters *letters, const int64_t rows[WAYS], Arena *arena);
void letters_begin(Letters *letters, const Move *move);
// Each handles one letter, or returns false if it would have to wait or there is none left.
bool letters_write(Letters *letters);
bool letters_read(Letters *letters);

static inline bool letters_are_done(const Letters *letters)
{
    return letters->ways[RECEIVES].overlap.left == 0 && letters->ways[SENDS].overlap.left == 0;
}

#endif
