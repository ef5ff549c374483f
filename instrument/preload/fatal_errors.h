// Saves the profile before an error that MPI makes fatal, since MPI then kills the job at once.
#ifndef INSTRUMENT_PRELOAD_FATAL_ERRORS_H
#define INSTRUMENT_PRELOAD_FATAL_ERRORS_H

// After MPI_Init. Communicators that are made later inherit it.
void fatal_errors_watch(void);
// Before MPI_Finalize.
void fatal_errors_unwatch(void);

#endif
