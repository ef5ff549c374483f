// The time that ScaLAPACK itself would take for a call, on a BLAS as fast as gridmul's kernel and
// with as many threads.
#ifndef COMM_SCALAPACK_CORE_RIVAL_H
#define COMM_SCALAPACK_CORE_RIVAL_H

#include "comm/plan/machine.h"
#include "comm/scalapack/request.h"

typedef struct {
    double seconds;
    double computing; // the flops alone, at the kernel's rate on all cores
} Rival;

Rival rival_predict(const Machine *machine, const Request *request, const gridmul_matrix *output);

#endif
