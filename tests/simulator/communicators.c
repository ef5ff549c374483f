// MPI's handles, its start and end, and communicators and groups. The simulator has as much of
// MPICH's ABI as ScaLAPACK, ELPA and gridmul use. Any other call reaches an MPICH that was never
// started, and fails there.
#include "tests/simulator/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// One table holds the objects behind the handles of all ranks.
enum { FIRST_HANDLE = 0x70000000, MOST_HANDLES = 1 << 22 };
static void *objects[MOST_HANDLES];
static int unused[MOST_HANDLES], unused_count, handles;

int handle_new(void *object)
{
    int index = unused_count ? unused[--unused_count] : handles++;
    objects[index] = object;
    return FIRST_HANDLE + index;
}
bool is_ours(int handle)
{
    return handle >= FIRST_HANDLE;
}
void *object_of(int handle)
{
    return objects[handle - FIRST_HANDLE];
}
void *handle_free(int *handle, int null)
{
    void *object = object_of(*handle);
    unused[unused_count++] = *handle - FIRST_HANDLE;
    *handle = null;
    return object;
}
void *copy_of(const void *data, size_t bytes)
{
    return memcpy(malloc(bytes + 1), data, bytes);
}

// The world

static bool initialized[MOST_RANKS];
DEFINE(Init, int *argc, char ***argv)
{
    initialized[self->rank] = true;
    return 0;
}
DEFINE(Init_thread, int *argc, char ***argv, int required, int *provided)
{
    *provided = required;
    return MPI_Init(argc, argv);
}
DEFINE(Query_thread, int *provided)
{
    *provided = MPI_THREAD_MULTIPLE;
    return 0;
}
DEFINE(Initialized, int *flag)
{
    *flag = self && initialized[self->rank];
    return 0;
}
DEFINE(Finalized, int *flag)
{
    *flag = 0;
    return 0;
}
DEFINE(Finalize, void)
{
    return MPI_Barrier(MPI_COMM_WORLD);
}
DEFINE(Abort, MPI_Comm comm, int code)
{
    fflush(NULL);
    _exit(code);
}
double MPI_Wtime(void)
{
    PAUSED;
    return self->clock;
}
double PMPI_Wtime(void) __attribute__((alias("MPI_Wtime")));
DEFINE(Comm_get_errhandler, MPI_Comm comm, MPI_Errhandler *handler)
{
    *handler = MPI_ERRORS_RETURN;
    return 0;
}
DEFINE(Comm_set_errhandler, MPI_Comm comm, MPI_Errhandler handler)
{
    return 0;
}
DEFINE(Errhandler_free, MPI_Errhandler *handler)
{
    return 0;
}

// Communicators and groups

Comm *comm_of(MPI_Comm comm)
{
    static Comm predefined[2][MOST_RANKS];
    static int identity[MOST_RANKS];
    if (is_ours(comm))
        return object_of(comm);
    Comm *mine = &predefined[comm == MPI_COMM_SELF][self->rank];
    for (int rank = 0; rank < ranks && !mine->size; rank++)
        identity[rank] = rank;
    if (!mine->size)
        *mine = comm == MPI_COMM_SELF ? (Comm){2, 1, 0, .ranks = identity + self->rank}
                                      : (Comm){4, ranks, self->rank, .ranks = identity};
    return mine;
}
MPI_Comm comm_new(Comm comm)
{
    return handle_new(copy_of(&comm, sizeof comm));
}
DEFINE(Comm_size, MPI_Comm comm, int *size)
{
    *size = comm_of(comm)->size;
    return 0;
}
DEFINE(Comm_rank, MPI_Comm comm, int *rank)
{
    *rank = comm_of(comm)->me;
    return 0;
}
DEFINE(Comm_test_inter, MPI_Comm comm, int *flag)
{
    *flag = 0;
    return 0;
}
DEFINE(Comm_free, MPI_Comm *comm)
{
    *comm = MPI_COMM_NULL;
    return 0;
}
DEFINE(Comm_group, MPI_Comm comm, MPI_Group *group)
{
    *group = comm_new(*comm_of(comm));
    return 0;
}
DEFINE(Group_free, MPI_Group *group)
{
    free(handle_free(group, MPI_GROUP_NULL));
    return 0;
}
DEFINE(Group_incl, MPI_Group group, int count, const int members[], MPI_Group *part)
{
    Comm chosen = {.size = count, .me = MPI_UNDEFINED, .ranks = malloc(count * sizeof(int))};
    for (int i = 0; i < count; i++)
        if ((chosen.ranks[i] = comm_of(group)->ranks[members[i]]) == self->rank)
            chosen.me = i;
    *part = comm_new(chosen);
    return 0;
}
DEFINE(Group_compare, MPI_Group a, MPI_Group b, int *likeness)
{
    const Comm *x = comm_of(a), *y = comm_of(b);
    *likeness = x->size == y->size && !memcmp(x->ranks, y->ranks, x->size * sizeof(int))
                    ? MPI_IDENT
                    : MPI_UNEQUAL;
    return 0;
}
DEFINE(Comm_create_keyval, MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *delete,
       int *key, void *state)
{
    static int made[MOST_RANKS];
    *key = made[self->rank]++;
    return 0;
}
DEFINE(Comm_set_attr, MPI_Comm comm, int key, void *value)
{
    comm_of(comm)->attributes[key] = value;
    return 0;
}
DEFINE(Comm_get_attr, MPI_Comm comm, int key, void *value, int *found)
{
    static int largest_tag = 1 << 28;
    *found = (*(void **)value =
                  key == MPI_TAG_UB ? &largest_tag : comm_of(comm)->attributes[key]) != NULL;
    return 0;
}

DEFINE(Group_size, MPI_Group group, int *size)
{
    return MPI_Comm_size(group, size);
}
DEFINE(Group_translate_ranks, MPI_Group from, int count, const int members[], MPI_Group to,
       int translated[])
{
    const Comm *target = comm_of(to);
    for (int i = 0; i < count; i++) {
        int rank = comm_of(from)->ranks[members[i]], member = 0;
        while (member < target->size && target->ranks[member] != rank)
            member++;
        translated[i] = member < target->size ? member : MPI_UNDEFINED;
    }
    return 0;
}
DEFINE(Topo_test, MPI_Comm comm, int *topology)
{
    *topology = MPI_UNDEFINED;
    return 0;
}
DEFINE(Get_version, int *major, int *minor)
{
    *major = MPI_VERSION;
    *minor = MPI_SUBVERSION;
    return 0;
}
DEFINE(Win_create_keyval, MPI_Win_copy_attr_function *copy, MPI_Win_delete_attr_function *delete,
       int *key, void *state)
{
    *key = 0;
    return 0;
}
