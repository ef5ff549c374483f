#include "app/job/split.h"

#include "comm/task/toolkit.h"

MPI_Comm comm_split(MPI_Comm comm, int color, int part_size)
{
    int size;
    MPI_Comm part;
    MPI_Comm_size(comm, &size);
    if (part_size == 1)
        return MPI_COMM_SELF;
    if (part_size == size) {
        MPI_Request request;
        MPI_Comm_idup(comm, &part, &request);
        wait_for(&request);
    } else {
        MPI_Comm_split(comm, color, 0, &part);
    }
    return part;
}

void comm_release(MPI_Comm *comm)
{
    if (*comm != MPI_COMM_NULL && *comm != MPI_COMM_SELF)
        MPI_Comm_free(comm);
    *comm = MPI_COMM_NULL;
}
