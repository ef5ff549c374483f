// An all-reduce of a few kilobytes, made for a factorization that needs one for every column. The
// ranks of a group combine their items in shared memory. Groups then trade theirs in rounds, as in
// recursive doubling but with a larger radix, since a group's ranks share its messages out. Every
// rank combines in the same order, and so gets the same bits.
#ifndef COMM_RANKS_CONSENSUS_H
#define COMM_RANKS_CONSENSUS_H

#include "comm/ranks/courier.h"
#include "comm/ranks/requests.h"

// A rank receives at most this many messages in a round.
enum { TRADES_IN_A_ROUND = 4 };

// total = total combined with item. Both are `bytes` long.
typedef void (*Combine)(void *total, const void *item, int64_t bytes);

typedef struct {
    Courier courier;
    const Groups *groups;
    int traders, radix; // the ranks of each group that trade, and the groups that a round joins
    int64_t round;      // of notices
    char *received;
    Requests requests;
} Consensus;

void consensus_arrange(Consensus *consensus, const World *world, Arena *arena);
// Without outboxes, every group must be one rank. Two sets of ranks that use one consensus must be
// the same or have no rank in common, and a new consensus needs a multiply or sweep of its own.
void consensus_begin(Consensus *consensus, Courier courier, const Groups *groups);
// Collective over the groups. The item has at most NOTICE_BYTES.
void consensus_reach(Consensus *consensus, void *item, int64_t bytes, Combine combine);

#endif
