// Goes between the profiler and MPI. TROUBLE is `slow`, for a rank that takes 12 s to come out of
// MPI_Init; `nameless`, for a launcher without a name service; or the name of a call that fails.
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool has(const char *trouble)
{
    const char *troubles = getenv("TROUBLE");
    return troubles && strstr(troubles, trouble);
}

int PMPI_Init(int *argc, char ***argv)
{
    int outcome = NEXT(PMPI_Init)(argc, argv);
    sleep(has("slow") ? 12 : 0);
    return outcome;
}

int PMPI_Publish_name(const char *name, MPI_Info info, const char *port)
{
    return has("nameless") ? MPI_ERR_SERVICE : NEXT(PMPI_Publish_name)(name, info, port);
}

int PMPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to,
                               int *translated)
{
    return has("Group_translate_ranks")
               ? MPI_ERR_GROUP
               : NEXT(PMPI_Group_translate_ranks)(from, count, ranks, to, translated);
}

int PMPI_Igather(const void *send, int count, MPI_Datatype type, void *receive, int receive_count,
                 MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request *request)
{
    return has("Igather") ? MPI_ERR_INTERN
                          : NEXT(PMPI_Igather)(send, count, type, receive, receive_count,
                                               receive_type, root, comm, request);
}
