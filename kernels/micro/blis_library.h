// BLIS's public side: its version, its choice of kernels, and its gemm.
#ifndef KERNELS_MICRO_BLIS_LIBRARY_H
#define KERNELS_MICRO_BLIS_LIBRARY_H

#include "kernels/matrix/view.h"

#define ARCH_VARIABLE "BLIS_ARCH_TYPE"

const char *blis_version(void);
// The name of sub-configuration `id`, or NULL past the last. Safe to call before BLIS starts.
const char *blis_arch_name(int id);
bool blis_arch_is_built(const char *name);
// Starts BLIS, which then chooses once for the process, and returns its choice.
int blis_settle(void);
const char *blis_arch_in_use(void);

// c = alpha * a * b + beta * c, through the public API.
void blis_gemm(Scalar alpha, View a, View b, Scalar beta, View c, int threads);

#endif
