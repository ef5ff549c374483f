// Charges time to the ledger as regions, calls and parallel regions begin and end.
#ifndef INSTRUMENT_PROFILE_TIMEKEEPING_H
#define INSTRUMENT_PROFILE_TIMEKEEPING_H

#include "instrument/profile/ledger.h"

void ledger_start(const char *focus, bool counting, bool locating);
void ledger_pause(bool paused);

// The lock must be held for the next five, which return the time.
// Charges what has passed so far.
double ledger_update(void);
double ledger_enter_mpi(void);
double ledger_leave_mpi(void);
// Enters (+1) or leaves (-1) a system call that uses a file, or one that sleeps.
double ledger_count_system(bool file, int change);

// Whether a poll has only just found nothing; and that the time since was part of the polling.
bool ledger_is_spinning(void);
void ledger_spin_on(void);
// The main thread was found in the program's own code. Async-signal-safe.
void ledger_note_sample(double seconds);

// A member of the current parallel region waited this long at a barrier inside it.
void parallel_barrier_wait(double seconds);
// A member ran a task while it would otherwise have waited.
void parallel_task(double begin, double end);
// Async-signal-safe.
bool parallel_is_open(void);

#endif
