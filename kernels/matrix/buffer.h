// Large allocations, on huge pages where the system has them.
#ifndef KERNELS_MATRIX_BUFFER_H
#define KERNELS_MATRIX_BUFFER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *data; // aligned to a page
    void *mapping;
    int64_t bytes, mapped_bytes;
} Buffer;

// The memory reads as zeros and has no pages until it is touched. False when it cannot be had.
bool buffer_allocate(Buffer *buffer, int64_t bytes);
// Faults the pages in from `threads` threads, so that they lie near the cores that use them.
void buffer_touch(const Buffer *buffer, int threads);
void buffer_free(Buffer *buffer);

#endif
