// Tells AddressSanitizer where arrays end inside mapped memory, which it cannot see for itself.
#ifndef KERNELS_MATRIX_SANITIZER_H
#define KERNELS_MATRIX_SANITIZER_H

#include <stdint.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

// Of the `room` bytes at `memory`, the first `used` may be touched.
static inline void sanitizer_fence(const char *memory, int64_t used, int64_t room)
{
#if defined(__SANITIZE_ADDRESS__)
    ASAN_UNPOISON_MEMORY_REGION(memory, (size_t)used);
    ASAN_POISON_MEMORY_REGION(memory + used, (size_t)(room - used));
#else
    (void)memory, (void)used, (void)room;
#endif
}

#endif
