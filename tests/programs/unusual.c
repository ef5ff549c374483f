// Uses MPI without a plain call of MPI_Init. Usage: unusual sessions | unusual dlopen LIBRARY
#include <dlfcn.h>
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "dlopen") == 0) {
        int (*start)(int *, char ***), (*finish)(void);
        void *library = dlopen(argv[2], RTLD_NOW);
        memcpy(&start, &(void *){dlsym(library, "MPI_Init")}, sizeof start);
        memcpy(&finish, &(void *){dlsym(library, "MPI_Finalize")}, sizeof finish);
        return start(&argc, &argv) || finish();
    }
#if MPI_VERSION >= 4
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
#endif
    return 0;
}
