// Which of BLIS's kernels runs: the widest that both the CPU and the operating system support.
#ifndef APP_JOB_KERNEL_CHOICE_H
#define APP_JOB_KERNEL_CHOICE_H

#include <jansson.h>

typedef struct {
    int id;            // BLIS's number for it
    const char *own;   // what BLIS would have picked
    char warning[320]; // about BLIS_ARCH_TYPE, or empty
} KernelChoice;

// `request` is BLIS_ARCH_TYPE or NULL, and `usable` a set of extensions. It starts nothing.
KernelChoice kernel_choose(int own_id, const char *request, unsigned usable);
// Chooses, and starts BLIS. Call it once, before MPI_Init.
KernelChoice kernel_start(void);
// Names BLIS's kernel, and ours if that multiplies in its place.
void kernel_describe(json_t *machine);

#endif
