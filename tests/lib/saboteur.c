// A preloaded library that misbehaves as SABOTAGE says:
//   illegal      run an illegal instruction in a broadcast of 32 KiB on three ranks
//   corrupt      spoil one byte of an allgather of 1 KiB
//   corrupt-last spoil one byte of a broadcast of 4 MiB, on rank 1 alone
//   spoil-all    spoil byte 63 of what several kinds of call send, when a message has 64
//   isend        add 1 to the first double of each long nonblocking message
//   one-float    add 1 to one float, in the eighth long nonblocking message of rank 1
//   CALL RANK N  fail the Nth fsync, rename, linkat or pwrite on that rank, as a full disk would
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name))

static bool asked(const char *what)
{
    const char *sabotage = getenv("SABOTAGE");
    return sabotage && strcmp(sabotage, what) == 0;
}

void copy_with_missing_extension(void);
__attribute__((noinline)) void copy_with_missing_extension(void)
{
#if defined(__x86_64__)
    __asm__ volatile("ud2");
#else
    __asm__ volatile(".inst 0");
#endif
}

int PMPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int size, rank;
    PMPI_Comm_size(comm, &size);
    PMPI_Comm_rank(comm, &rank);
    if (asked("illegal") && count == 32768 && size == 3 && rank == 1)
        copy_with_missing_extension();
    int outcome = NEXT(PMPI_Bcast)(data, count, type, root, comm);
    if (asked("corrupt-last") && count == 4 << 20 && rank == 1)
        ((char *)data)[1500] ^= 4;
    return outcome;
}

int MPI_Allgather(const void *send, int count, MPI_Datatype type, void *received,
                  int received_count, MPI_Datatype received_type, MPI_Comm comm)
{
    int outcome = PMPI_Allgather(send, count, type, received, received_count, received_type, comm);
    if (asked("corrupt") && count == 1024)
        ((char *)received)[1500] ^= 4;
    return outcome;
}

static const void *spoilt(const void *data, int count, MPI_Datatype type)
{
    if (asked("spoil-all") && count == (type == MPI_FLOAT ? 16 : 64))
        ((char *)data)[63] = 0;
    return data;
}

int MPI_Reduce(const void *data, void *sums, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm)
{
    return PMPI_Reduce(spoilt(data, count, type), sums, count, type, op, root, comm);
}

int MPI_Reduce_scatter_block(const void *data, void *sums, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm)
{
    return PMPI_Reduce_scatter_block(spoilt(data, count, type), sums, count, type, op, comm);
}

int MPI_Gatherv(const void *data, int count, MPI_Datatype type, void *all, const int *counts,
                const int *offsets, MPI_Datatype all_type, int root, MPI_Comm comm)
{
    return PMPI_Gatherv(spoilt(data, count, type), count, type, all, counts, offsets, all_type,
                        root, comm);
}

int MPI_Scatterv(const void *all, const int *counts, const int *offsets, MPI_Datatype all_type,
                 void *data, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    return PMPI_Scatterv(spoilt(all, count, type), counts, offsets, all_type, data, count, type,
                         root, comm);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (asked("isend") && type == MPI_BYTE && count > 4096)
        ((double *)data)[count / 16] += 1;
    static int long_messages;
    int rank;
    PMPI_Comm_rank(comm, &rank);
    if (asked("one-float") && rank == 1 && count > 4096 && ++long_messages == 8)
        ((float *)data)[100] += 1;
    return PMPI_Isend(spoilt(data, count, type), count, type, peer, tag, comm, request);
}

static bool fails(const char *call, int *calls)
{
    char what[64];
    const char *rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
    snprintf(what, sizeof what, "%s %s %d", call, rank ? rank : "0", ++*calls);
    if (!asked(what))
        return false;
    fputs("fault injected\n", stderr);
    errno = ENOSPC;
    return true;
}

int fsync(int descriptor)
{
    static int calls;
    return fails("fsync", &calls) ? -1 : NEXT(fsync)(descriptor);
}

int rename(const char *from, const char *to)
{
    static int calls;
    return fails("rename", &calls) ? -1 : NEXT(rename)(from, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    static int calls;
    return fails("linkat", &calls) ? -1 : NEXT(linkat)(from_folder, from, to_folder, to, flags);
}

ssize_t pwrite64(int descriptor, const void *data, size_t bytes, off64_t offset)
{
    static int calls;
    return fails("pwrite", &calls) ? -1 : NEXT(pwrite64)(descriptor, data, bytes, offset);
}
