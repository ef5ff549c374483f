// The ways in which a program ends without MPI_Finalize: signals, and MPI_Abort.
#ifndef INSTRUMENT_PRELOAD_ENDINGS_H
#define INSTRUMENT_PRELOAD_ENDINGS_H

void endings_watch(void);
void endings_unwatch(void);

#endif
