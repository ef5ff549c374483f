// Another PMPI tool, which says what it has seen.
#include <mpi.h>
#include <stdio.h>

static int starts, barriers;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    starts++;
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Barrier(MPI_Comm comm)
{
    int outcome = PMPI_Barrier(comm);
    barriers++;
    return outcome;
}

int MPI_Finalize(void)
{
    printf("the other tool saw %d start and %d barriers\n", starts, barriers);
    return PMPI_Finalize();
}
