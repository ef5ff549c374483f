// Shares out the main thread's wall time among the libraries that it was in. Samples of CPU time
// tell where it ran, and the kernel where it slept.
#ifndef INSTRUMENT_PRELOAD_MAIN_THREAD_H
#define INSTRUMENT_PRELOAD_MAIN_THREAD_H

#include <stdbool.h>

// On the main thread, before its first sample.
void main_thread_adopt(void);
// From the sampler's signal handler, on the main thread.
void main_thread_sample(const void *context, bool in_executable);
// Accounts for the time since the last call. One thread only.
void main_thread_account(void);

#endif
