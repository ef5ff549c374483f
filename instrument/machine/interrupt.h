// SIGTERM and SIGINT. The main thread gets a moment to stop in good order. If it is deep in a
// multiply or waiting for a rank that has gone, a watchdog thread saves what there is and exits.
// The watchdog also passes the signal on to other ranks, through relay.h.
#ifndef INSTRUMENT_MACHINE_INTERRUPT_H
#define INSTRUMENT_MACHINE_INTERRUPT_H

#include <stdbool.h>

// `abort_job` ends every rank. It is needed only where the launcher would leave them running.
void interrupt_watch(int rank, void (*abort_job)(int code));
// The signal that arrived, or 0.
int interrupt_signal(void);

// `save` runs at most once, on either thread, with the lock held. NULL withdraws it.
void interrupt_set_saver(void (*save)(int signal_number, void *context), void *context);
// Guards what the saver reads.
void interrupt_lock(void);
void interrupt_unlock(void);
// Runs the saver, and says on rank 0 that the job was stopped.
void interrupt_save(int signal_number);
// Call it with the lock held.
bool interrupt_has_saved(void);
// The exit code is settled, so a signal changes nothing any more.
void interrupt_close(int code);

// Gives the watchdog time to end the other ranks after a crash. Async-signal-safe.
void interrupt_end_job(int signal_number);

#endif
