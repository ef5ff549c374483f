// Shared memory through which the ranks of a node hand each other data. The writer's team copies
// the data in and each reader's team copies it out, so no MPI call is made, and one letter can have
// many readers. Ranks are named by their places on the node. Nothing here blocks but the waits.
#ifndef COMM_RANKS_OUTBOX_H
#define COMM_RANKS_OUTBOX_H

#include <mpi.h>
#include <stdbool.h>

#include "kernels/matrix/segment.h"

enum { NOTICE_BYTES = 4096 + 16, LEAST_LETTER_BYTES = 256 << 10 };

typedef struct {
    Segment segment;
    int rank, size;       // the size is 0 when there are no outboxes
    int64_t letter_bytes; // the most that a letter holds
    int64_t box_bytes, letters;
} Outboxes;

// A rank's part of the segment, which is as much as its threads need to share the copying.
int64_t outbox_bytes(int ranks_on_node, int threads);
// Collective over `node`. False on all of its ranks when they cannot share that much memory.
bool outboxes_open(Outboxes *boxes, MPI_Comm node, int rank, int size, int threads);
void outboxes_close(Outboxes *boxes);

// An outbox holds two letters. This is the room for the next, or NULL while others still read it.
char *outbox_room(const Outboxes *boxes);
char *outbox_await_room(const Outboxes *boxes);
// Once the letter is written, address it to each reader and then seal it.
void outbox_address(Outboxes *boxes, int reader);
void outbox_seal(Outboxes *boxes);
// The oldest letter from `writer` that this rank has not finished with, or NULL.
const char *outbox_letter(const Outboxes *boxes, int writer);
const char *outbox_await_letter(const Outboxes *boxes, int writer);
void outbox_finish(Outboxes *boxes, int writer);

// Notices serve ranks that go through exchanges of one or two rounds, in which every one of them
// hears from every other, directly or not. That needs no word from the readers. Rounds are numbered
// one after another, from a number above those of any earlier rounds.
void *notice_room(const Outboxes *boxes, int64_t round);
void notice_post(Outboxes *boxes, int64_t round);
const void *notice_await(const Outboxes *boxes, int writer, int64_t round);

#endif
