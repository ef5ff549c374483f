// A C++ shared library that calls MPI, and with -DMAIN the program that uses it.
#include <mpi.h>

namespace physics
{
struct Solver {
    void step(int count);
};
}

#ifdef MAIN
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    physics::Solver().step(2); // caller
    return MPI_Finalize();
}
#else
void physics::Solver::step(int count)
{
    while (count-- > 0)
        MPI_Barrier(MPI_COMM_WORLD); // site
}
#endif
