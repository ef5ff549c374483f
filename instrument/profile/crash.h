// Explains SIGILL, SIGSEGV, SIGBUS and SIGFPE on stderr, and then lets the signal end the process.
#ifndef INSTRUMENT_PROFILE_CRASH_H
#define INSTRUMENT_PROFILE_CRASH_H

// Call it again after MPI_Init, which installs handlers of its own and settles the rank.
void crash_handlers_install(int rank);

#endif
