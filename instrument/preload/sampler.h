// Samples threads by their CPU time. A signal is sent only on a thread's way back to its own code,
// so it interrupts no system call.
#ifndef INSTRUMENT_PRELOAD_SAMPLER_H
#define INSTRUMENT_PRELOAD_SAMPLER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

typedef struct {
    bool has_timer;
    timer_t timer;
    int event; // or -1
} Trigger;

// On the main thread, once the process has started a thread, which is when glibc sets up its
// signals.
void sampler_start(void);
Trigger sampler_attach(pid_t thread);
void sampler_detach(const Trigger *trigger);
// Unwinds the stacks of recent samples, and makes room for more. One thread only.
void sampler_follow_stacks(void);
// Where the main thread ran a moment ago, or 0.
uintptr_t sampler_latest_address(double now);
// Adds the samples, or `sampling_note` with the reason why there are none.
void sampler_describe(json_t *rank);

#endif
