#include "comm/scalapack/core/meeting.h"

#include <math.h>
#include <stdio.h>

#include "instrument/region.h"

// Each rank waits a little longer than the one before it, so that one of them speaks first.
static const double PATIENCE_SECONDS = 20, STAGGER_SECONDS = 0.5;
// The largest tag that every MPI has.
enum { NOTICE_TAG = 32767 };

// Returns 1 if this rank printed the message. It then tells the others, so that they do not.
static int speak_unless_told(MPI_Comm comm, const char *routine, int rank, int size)
{
    int told;
    mpi_require(MPI_Iprobe(MPI_ANY_SOURCE, NOTICE_TAG, comm, &told, MPI_STATUS_IGNORE));
    if (told)
        return 0;
    for (int other = 0; other < size; other++) {
        MPI_Request request;
        mpi_require(MPI_Isend(NULL, 0, MPI_BYTE, other == rank ? MPI_PROC_NULL : other, NOTICE_TAG,
                              comm, &request));
        mpi_require(MPI_Request_free(&request));
    }
    fprintf(stderr,
            "gridmul: warning: %s has waited %.0f s for the other ranks of its grid. Unless they "
            "are just slow, only some ranks have the drop-in (check LD_PRELOAD, or gridmul "
            "accelerate, on every node), or GRIDMUL_PGEMM differs between them\n",
            routine, PATIENCE_SECONDS);
    return 1;
}

void meet(MPI_Comm comm, const char *routine, int64_t *numbers, int count)
{
    MPI_Request request;
    int rank, size, done = 0, spoke = 0;
    mpi_require(MPI_Comm_rank(comm, &rank));
    mpi_require(MPI_Comm_size(comm, &size));
    double deadline = clock_now() + PATIENCE_SECONDS + STAGGER_SECONDS * sqrt(rank);
    mpi_require(MPI_Iallreduce(MPI_IN_PLACE, numbers, count, MPI_INT64_T, MPI_MAX, comm, &request));
    for (int64_t turn = 0; mpi_require(MPI_Test(&request, &done, MPI_STATUS_IGNORE)), !done;
         turn++) {
        if (clock_now() > deadline) {
            spoke = speak_unless_told(comm, routine, rank, size);
            break;
        }
        wait_pause(turn);
    }
    wait_for(&request);
    for (int notices = (int)all_reduce_figure(spoke, MPI_SUM, comm) - spoke; notices > 0; notices--)
        mpi_require(
            MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, NOTICE_TAG, comm, MPI_STATUS_IGNORE));
}
