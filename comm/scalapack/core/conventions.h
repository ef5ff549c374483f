#ifndef COMM_SCALAPACK_CORE_CONVENTIONS_H
#define COMM_SCALAPACK_CORE_CONVENTIONS_H

#include "comm/api/arguments.h"

// The adapter of every call that the drop-in handles. Its data is the Request.
extern const Steps SCALAPACK_CONVENTIONS;

#endif
