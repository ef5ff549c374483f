// Which of BLIS's kernels runs: the widest that both the CPU and the operating system support.
#ifndef KERNELS_MICRO_KERNEL_CHOICE_H
#define KERNELS_MICRO_KERNEL_CHOICE_H

#include <stdbool.h>

typedef struct {
    int id;            // BLIS's number for the kernel; -1 leaves the choice to BLIS
    bool requested;    // BLIS_ARCH_TYPE named it
    const char *name;  // of the kernel that runs
    const char *own;   // what BLIS would have picked
    char warning[320]; // about BLIS_ARCH_TYPE, or empty
} KernelChoice;

// `request` is BLIS_ARCH_TYPE or NULL, and `usable` a set of extensions. It starts nothing.
KernelChoice kernel_choose(int own_id, const char *request, unsigned usable);
// The first call chooses for the whole process, and starts BLIS.
const KernelChoice *kernel_choice(void);

#endif
