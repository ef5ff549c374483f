// One operation at one size, ready to be called again and again, with a payload that can be
// checked.
#ifndef APP_NETWORK_TRIAL_H
#define APP_NETWORK_TRIAL_H

#include "app/network/operations.h"
#include "comm/task/toolkit.h"
#include "instrument/base/status.h"

typedef struct {
    bool huge_pages;
    int64_t cache_bytes; // calls take turns among buffers of twice this in all
} Buffering;

// A message buffer, or several that take turns.
typedef struct {
    Buffer huge;
    char *data;
    int64_t stride, count;
} Turns;

typedef struct {
    const Operation *operation;
    CallArguments with;
    int bytes;
    Turns sent, received;
    int *counts;
    int64_t calls; // since it last forgot
} Trial;

// The size that the operation uses for `bytes`, or -1: reductions take whole floats, a barrier has
// no size, and offsets are ints.
int64_t trial_size(const Operation *operation, int ranks, int64_t bytes);
double trial_buffer_bytes(const Operation *operation, int ranks, int64_t bytes,
                          Buffering buffering);

// Collective. False on every rank when any lacks the memory. Destroy it either way.
bool trial_create(Trial *trial, const Operation *operation, MPI_Comm comm, int64_t bytes,
                  Buffering buffering);
void trial_destroy(Trial *trial);
void trial_call(Trial *trial);
// Overwrites what was received, so that only a later call can make it right.
void trial_forget(Trial *trial);
// Local. Fails the status, with `code`, unless this rank's data came through.
void trial_check(const Trial *trial, int code, Status *status);

#endif
