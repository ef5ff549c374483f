// Saves the profile before an error that MPI makes fatal, since MPI then kills the job at once.
#ifndef INSTRUMENT_PRELOAD_FATAL_ERRORS_H
#define INSTRUMENT_PRELOAD_FATAL_ERRORS_H

// After MPI_Init. Communicators that are made later inherit it.
void fatal_errors_watch(void);
// Before MPI_Finalize.
void fatal_errors_unwatch(void);

// Between the two, errors on MPI_COMM_WORLD, and those on no communicator, return to the profiler
// and never reach the program's handlers. For the start and the end, when no other thread uses MPI.
void errors_return_begin(void);
void errors_return_end(void);

#endif
