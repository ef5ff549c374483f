// The little of MPI that the Python tests of the library need, whichever MPI it was built with.
#include <mpi.h>
#include <stddef.h>

int start(void);
int split(int colour, int key);
int create(int (*function)(MPI_Comm, int, int, int, void *), int handle, int rows, int cols,
           int layers, void *context);
void add_up(int handle, double *values, int count);
int messages_sent(void);
void finish(void);

static int sent;

// Returns the rank.
int start(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

// Returns a Fortran handle.
int split(int colour, int key)
{
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, colour, key, &part);
    return (int)MPI_Comm_c2f(part);
}

int create(int (*function)(MPI_Comm, int, int, int, void *), int handle, int rows, int cols,
           int layers, void *context)
{
    return function(MPI_Comm_f2c(handle), rows, cols, layers, context);
}

void add_up(int handle, double *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_Comm_f2c(handle));
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    sent++;
    return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

int messages_sent(void)
{
    return sent;
}

void finish(void)
{
    MPI_Finalize();
}
