// BLIS's public side: its version, its choice of kernels, and its gemm. gridmul has a private copy
// of BLIS, which shares no symbol and no state with a BLIS that the calling program may have.
#ifndef KERNELS_MICRO_BLIS_LIBRARY_H
#define KERNELS_MICRO_BLIS_LIBRARY_H

#include "kernels/matrix/view.h"

#define ARCH_VARIABLE "BLIS_ARCH_TYPE"

const char *blis_version(void);
// The name of sub-configuration `id`, or NULL past the last. Safe to call before BLIS starts.
const char *blis_arch_name(int id);
bool blis_arch_is_built(const char *name);
// The sub-configuration that BLIS would pick for this CPU, or -1 when it cannot be asked
// beforehand.
int blis_own_choice(void);
// Starts BLIS on sub-configuration `id`, or with -1 on its own choice. Returns the one in use.
int blis_start(int id);

// c = alpha * a * b + beta * c, through the public API.
void blis_gemm(Scalar alpha, View a, View b, Scalar beta, View c, int threads);

#endif
