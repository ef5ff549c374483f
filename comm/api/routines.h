// The routines, for the drop-in and the executable. Each reads the arguments that its function in
// gridmul.h or in LAPACK has. The matrix that it writes is always `c`.
#ifndef COMM_API_ROUTINES_H
#define COMM_API_ROUTINES_H

#include "comm/api/call.h"

extern const Routine GEMM, SYRK, HERK, SYR2K, HER2K, SYMM, HEMM, TRMM;
extern const Routine GEADD;
extern const Routine TRSM, POTRF, POTRS, GETRF, GETRS, TRTRI, LAUUM, SYGST;
extern const Routine SYTRD, ORMTR, STEDC;

#endif
