// Wrappers of the C library's calls that use files, and of those that sleep.
#ifndef INSTRUMENT_PRELOAD_SYSTEM_CALLS_H
#define INSTRUMENT_PRELOAD_SYSTEM_CALLS_H

// The site of the one that the main thread is in, or -1.
int system_call_in_progress(void);

#endif
