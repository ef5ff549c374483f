// Parts of a communicator.
#ifndef APP_JOB_SPLIT_H
#define APP_JOB_SPLIT_H

#include <mpi.h>

// MPI_Comm_split, without its cost when every part or none has several ranks. `part_size` is
// the size of every part, or 0 when they differ. Collective.
MPI_Comm comm_split(MPI_Comm comm, int color, int part_size);
void comm_release(MPI_Comm *comm);

#endif
