// Calls the stages that its arguments name, and prints the time of each as JSON. Usage: timed
// STAGE...
#include <mpi.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "tests/programs/libraries/stages.h"

static const double SECONDS = 0.4;

// It leaves return addresses on the stack, where the kernel's frame will be.
__attribute__((noinline)) static int descend(int depth)
{
    volatile int below = depth > 0 ? descend(depth - 1) : 0;
    return below;
}

// The program's own imbalance.
static void wait_for_a_late_rank(int rank)
{
    if (rank > 0)
        stage_jump(SECONDS);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void run(const char *name, int rank)
{
    if (strcmp(name, "stage_jump") == 0)
        stage_jump(SECONDS);
    else if (strcmp(name, "stage_kernel") == 0 && descend(500) == 0)
        stage_kernel(SECONDS);
    else if (strcmp(name, "stage_large_frame") == 0)
        stage_large_frame(SECONDS);
    else if (strcmp(name, "stage_sleep") == 0)
        stage_sleep(SECONDS);
    else if (strcmp(name, "stage_exchange") == 0)
        stage_exchange(SECONDS);
    else if (strcmp(name, "late") == 0)
        wait_for_a_late_rank(rank);
    else if (strcmp(name, "own_sleep") == 0)
        poll(NULL, 0, (int)(1000 * SECONDS));
    else if (strcmp(name, "pause") == 0)
        MPI_Pcontrol(0);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i < argc; i++) {
        double begin = MPI_Wtime();
        run(argv[i], rank);
        printf("{\"function\": \"%s\", \"seconds\": %f}\n", argv[i], MPI_Wtime() - begin);
        fflush(stdout);
    }
    MPI_Finalize();
    return 0;
}
