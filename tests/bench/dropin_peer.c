// Times pdgemm through the preloaded drop-in and straight from ScaLAPACK, in turns in one process.
// Usage: dropin_peer ROWS BLOCK TRANS M N K [M N K ...].
// Prints, for each shape, the median seconds of both.
#include <dlfcn.h>
#include <mpi.h>

#include "tests/bench/distributed.h"

static const int ONE = 1;

static void compare(int context, int block, const char *trans, int m, int n, int k)
{
    enum { TURNS = 9 };
    static const double ALPHA = 1, BETA = 0, SECONDS_IN_A_TURN = 0.004;
    __typeof__(pdgemm_) *sides[2] = {pdgemm_};
    *(void **)&sides[1] = dlsym(dlopen("libscalapack-mpich.so", RTLD_NOW), "pdgemm_");
    Distributed a =
        trans[0] == 'N' ? distributed(context, m, k, block) : distributed(context, k, m, block);
    Distributed b =
        trans[1] == 'N' ? distributed(context, k, n, block) : distributed(context, n, k, block);
    Distributed c = distributed(context, m, n, block);
    double samples[2][TURNS];
    int calls = 1;
    for (int turn = -2; turn < TURNS; turn++)
        for (int side = 0; side < 2; side++) {
            MPI_Barrier(MPI_COMM_WORLD);
            double begin = now();
            for (int call = 0; call < calls; call++)
                sides[side](&trans[0], &trans[1], &m, &n, &k, &ALPHA, a.data, &ONE, &ONE,
                            a.descriptor, b.data, &ONE, &ONE, b.descriptor, &BETA, c.data, &ONE,
                            &ONE, c.descriptor);
            MPI_Barrier(MPI_COMM_WORLD);
            double seconds = samples[side][turn < 0 ? 0 : turn] = (now() - begin) / calls;
            if (turn < 0 && side == 1) {
                calls = 1 + (int)(SECONDS_IN_A_TURN / seconds);
                MPI_Bcast(&calls, 1, MPI_INT, 0, MPI_COMM_WORLD);
            }
        }
    if (is_first_rank())
        printf("%.9f %.9f\n", median(samples[0], TURNS), median(samples[1], TURNS));
    free(a.data);
    free(b.data);
    free(c.data);
}

int main(int argc, char **argv)
{
    int ranks, context;
    if (argc < 5)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Col", number(argv[1]), ranks / number(argv[1]));
    for (int word = 4; word + 2 < argc; word += 3)
        compare(context, number(argv[2]), argv[3], number(argv[word]), number(argv[word + 1]),
                number(argv[word + 2]));
    Cblacs_gridexit(context);
    MPI_Finalize();
    return 0;
}
