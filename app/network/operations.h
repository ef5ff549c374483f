// The MPI operations that `bench` times and `doctor` checks, as the Intel MPI Benchmarks define
// them.
#ifndef APP_NETWORK_OPERATIONS_H
#define APP_NETWORK_OPERATIONS_H

#include <mpi.h>
#include <stdbool.h>

// The arguments of one call. Messages of `count` elements lie one after another.
typedef struct {
    MPI_Comm comm;
    int rank, ranks, count;
    char *sent, *received;
    const int *counts, *offsets; // by rank
} CallArguments;

typedef enum { NO_MESSAGE, ONE_MESSAGE, TWO_MESSAGES, ONE_PER_RANK } Messages;

// Where the messages that a rank receives come from. The root is rank 0.
typedef enum {
    FROM_NEIGHBOURS, // the previous rank, and then the next
    FROM_OTHER_HALF,
    FROM_FIRST_HALF,
    FROM_ROOT,
    FROM_EACH,
    SUM_OF_ALL,
    SUM_OF_OWN
} Origin;

enum {
    NOT_IN_IMB_DEFAULTS = 2,
    FOR_A_PAIR = 4,
    BACK_TO_BACK = 8, // no barrier between calls
    ROUND_TRIP = 16,  // half of a call counts
    ONLY_ROOT_RECEIVES = 32,
    IN_WINDOWS = 64, // it sends WINDOW messages a call, between halves of the ranks
};
enum { WINDOW = 256 };

typedef struct {
    const char *name;
    void (*call)(const CallArguments *with);
    Messages sent, received;
    Origin origin;
    int rate_factor; // how often a message's bytes count in the rate
    unsigned traits;
} Operation;

// In IMB's order; the last has no name.
extern const Operation OPERATIONS[];
// What `bench` runs when it is given no names, and `doctor` checks.
#define USUAL_OPERATIONS                                                                           \
    "PingPong", "Sendrecv", "Bcast", "Allgather", "Allreduce", "Reduce_scatter", "Alltoall",       \
        "Barrier"
// In any letter case. NULL when there is none.
const Operation *operation_named(const char *name);

static inline bool operation_reduces(const Operation *operation)
{
    return operation->origin >= SUM_OF_ALL;
}

// The rank of the other half, or MPI_PROC_NULL for an odd one out.
int rank_opposite(int rank, int ranks);

#endif
