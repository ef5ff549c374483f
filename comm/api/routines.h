// The routines that the drop-in calls too.
#ifndef COMM_API_ROUTINES_H
#define COMM_API_ROUTINES_H

#include "comm/api/call.h"

extern const Routine GEMM;

#endif
