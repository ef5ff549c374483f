// What happens when an MPI call fails. The rank tells the others, and each of them leaves the
// library call at its next wait, so that none waits for a message that will never come.
#ifndef COMM_RANKS_FAILURE_H
#define COMM_RANKS_FAILURE_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdint.h>

#include "instrument/base/status.h"

// Tags for news of a failure, for redistributions, for the exchanges that a factorization makes at
// each column, and for a multiply, which uses all tags from its first on.
enum { FAILURE_TAG, REDISTRIBUTE_TAG, COLUMN_TAG, FIRST_MULTIPLY_TAG };

// Calls `work`, and fails the status if MPI fails in it. News travels on `comm`, which may be
// MPI_COMM_NULL. After a failure, MPI may still write to the memory of unfinished messages.
bool failure_guard(MPI_Comm comm, void (*work)(void *data), void *data, Status *status);
// Takes the result of an MPI call, and leaves the guarded work at once if that failed.
void mpi_require(int code);
// Only records a failure, since a parallel region must not be jumped out of; the next wait leaves.
bool mpi_note(int code);
bool mpi_has_failed(void);
// Until the guarded work ends or this is called with NULL, every wait also calls `progress`. That
// keeps panels flowing to ranks that need them before they can join what is waited for.
void wait_drives(void (*progress)(void *data), void *data);
// One turn of a polling loop, between polling_begin and polling_end.
void wait_pause(int64_t turn);
// Waits until another rank of the node has given the counter this value.
void wait_until(atomic_int_fast64_t *counter, int64_t value);

#endif
