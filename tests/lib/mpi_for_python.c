// The little of MPI that the Python tests of the library need, whichever MPI it was built with.
#include <mpi.h>
#include <stddef.h>

int start(void);
int split(int colour, int key);
void finish(void);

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

void finish(void)
{
    MPI_Finalize();
}
