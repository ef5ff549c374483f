// The first collective on a grid. A rank that lacks the drop-in never joins it.
#ifndef COMM_SCALAPACK_CORE_MEETING_H
#define COMM_SCALAPACK_CORE_MEETING_H

#include "comm/ranks/collectives.h"

// Replaces each number by its maximum over the ranks. After a long wait, one rank says what the
// likely cause is. The wait goes on, since the others may only be slow.
void meet(MPI_Comm comm, const char *routine, int64_t *numbers, int count);

#endif
