// Whether a call is worth taking from ScaLAPACK. Every rank decides alike, without communicating.
#ifndef COMM_SCALAPACK_THRESHOLDS_H
#define COMM_SCALAPACK_THRESHOLDS_H

#include "comm/scalapack/request.h"

// The request must have its grid.
bool request_gains(const Request *request);

#endif
