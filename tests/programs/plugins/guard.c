// A library that ends MPI as it is unloaded, as one with a static C++ object does.
#include <mpi.h>
#include <stdio.h>

int start(void);

int start(void)
{
    return MPI_Init(NULL, NULL) || MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((destructor)) static void finish(void)
{
    printf("MPI_Finalize returned %d\n", MPI_Finalize());
}
