// Charges time to the ledger as regions, MPI calls and parallel regions begin and end.
#ifndef INSTRUMENT_PROFILE_TIMEKEEPING_H
#define INSTRUMENT_PROFILE_TIMEKEEPING_H

#include "instrument/profile/ledger.h"

void ledger_start(const char *focus, bool counting, bool threaded);
// Closes the books and returns the time.
double ledger_stop(void);

// Both return the time. Leaving takes the lock and keeps it.
double ledger_enter_mpi(void);
double ledger_leave_mpi(void);

// A member of the current parallel region waited this long at a barrier inside it.
void parallel_barrier_wait(double seconds);

#endif
