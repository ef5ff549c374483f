// Carves one block of memory into arrays. With no block it only adds up their sizes, so the code
// that lays a workspace out also measures it.
#ifndef KERNELS_MATRIX_ARENA_H
#define KERNELS_MATRIX_ARENA_H

#include <stdint.h>

typedef struct {
    char *memory;
    int64_t used;
} Arena;

// Aligned to a cache line, and NULL while measuring.
void *arena_take(Arena *arena, int64_t bytes);

#endif
