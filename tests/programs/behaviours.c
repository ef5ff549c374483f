// MPI programs with known behaviour, for the profiler to find. Usage: behaviours NAME [NUMBER]
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, ranks, next, previous, number;
static char out[4 << 20], in[4 << 20];

// Sleeping stands for work, so that the tests hold on a machine with few cores.
static void work(int milliseconds)
{
    usleep(1000 * (useconds_t)milliseconds);
}

static void messages(void)
{
    MPI_Request requests[40];
    // GCC mistakes the constant for an array with no room.
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    int flag = 0, index;
    for (int round = 0; round < 10; round++) {
        MPI_Irecv(in, 4000, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Send(out, 125, MPI_DOUBLE, next, 0, MPI_COMM_WORLD);
        MPI_Waitany(1, requests, &index, MPI_STATUS_IGNORE);
    }
    for (size_t i = 0; i < 20; i++) {
        MPI_Irecv(in + 16 * i, 16, MPI_BYTE, previous, 1, MPI_COMM_WORLD, &requests[2 * i]);
        MPI_Isend(out, 16, MPI_BYTE, next, 1, MPI_COMM_WORLD, &requests[2 * i + 1]);
    }
    MPI_Waitall(40, requests, ignored);
    MPI_Send_init(out, 32, MPI_BYTE, next, 2, MPI_COMM_WORLD, &requests[0]);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&requests[0]);
        MPI_Probe(previous, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, 999, MPI_BYTE, previous, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Send(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 7; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

static void collectives(void)
{
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Bcast(in, 1000, MPI_BYTE, 0, reversed);
    MPI_Comm_free(&reversed);
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 4, MPI_INT, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Reduce(out, in, 8, MPI_DOUBLE, MPI_SUM, 1, MPI_COMM_WORLD);
}

static void remote(void)
{
    MPI_Win window;
    MPI_File file = MPI_FILE_NULL;
    char *memory;
    MPI_Win_allocate(4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(out, 256, MPI_BYTE, 1, 0, 256, MPI_BYTE, window);
        MPI_Get(in, 64, MPI_BYTE, 1, 512, 64, MPI_BYTE, window);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)512 * rank, out, 512, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void regions(void)
{
    MPI_Pcontrol(1, "<b>outer</b> & \"co\"");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1, "inner");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(-1, "inner");
    MPI_Pcontrol(-1, "<b>outer</b> & \"co\"");
    MPI_Pcontrol(0);
    MPI_Pcontrol(1, (const char *)1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        puts("the program's own output");
}

static void meet_in_a_request(void)
{
    MPI_Request request;
    MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int done = number == 2; !done; sched_yield())
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void meet_in_a_probe(MPI_Comm comm, int peer)
{
    MPI_Request cancelled;
    if (rank == 1) {
        MPI_Send(out, 8, MPI_BYTE, peer, 0, comm);
        MPI_Recv(in, 8, MPI_BYTE, peer, 1, comm, MPI_STATUS_IGNORE);
        return;
    }
    for (int found = 0; !found;)
        MPI_Iprobe(peer, 0, comm, &found, MPI_STATUS_IGNORE);
    MPI_Recv(in, 8, MPI_BYTE, peer, 0, comm, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 8, MPI_BYTE, peer, 0, comm, &cancelled);
    MPI_Cancel(&cancelled);
    MPI_Wait(&cancelled, MPI_STATUS_IGNORE);
    MPI_Send(out, 8, MPI_BYTE, peer, 1, comm);
}

// Rank 1 of two is late, and `number` picks how rank 0 waits for it.
static void late_rank(void)
{
    MPI_Comm between, ring;
    MPI_File file = MPI_FILE_NULL;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, next, 0, &between);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &(int){1}, 0, &ring);
    if (number == 6)
        MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                      &file);
    for (int round = 0; round < 4; round++) {
        work(rank == 1 ? 120 : 20);
        if (number == 0)
            MPI_Barrier(MPI_COMM_WORLD);
        if (number == 1)
            MPI_Sendrecv(out, 8, MPI_BYTE, next, 0, in, 8, MPI_BYTE, previous, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        if (number == 2 || number == 3)
            meet_in_a_request();
        if (number == 4)
            meet_in_a_probe(between, 0);
        if (number == 5)
            MPI_Neighbor_allgather(out, 8, MPI_BYTE, in, 8, MPI_BYTE, ring);
        if (number == 6)
            MPI_File_set_size(file, round);
    }
    if (number == 6)
        MPI_File_close(&file);
}

static void large_and_persistent(void)
{
#if MPI_VERSION >= 4
    MPI_Request request;
    MPI_Allgatherv_c(out, 8 + 8 * rank, MPI_BYTE, in, (MPI_Count[]){8, 16}, (MPI_Aint[]){0, 8},
                     MPI_BYTE, MPI_COMM_WORLD);
    MPI_Alltoallv_c(out, (MPI_Count[]){32, 32}, (MPI_Aint[]){0, 32}, MPI_BYTE, in,
                    (MPI_Count[]){32, 32}, (MPI_Aint[]){0, 32}, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Bcast_init(in, 1024, MPI_BYTE, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
}

static void slow_thread(void)
{
#pragma omp parallel num_threads(2)
    {
        work(omp_get_thread_num() == 1 ? 200 : 0);
#pragma omp barrier
        work(omp_get_thread_num() == 0 ? 200 : 0);
    }
}

static void serial_work(void)
{
#pragma omp parallel for num_threads(2) schedule(dynamic)
    for (int i = 0; i < 2; i++)
        work(100);
    work(300);
}

static void transfer(void)
{
    for (int round = 0; round < 4; round++)
        MPI_Allgather(out, 2 << 20, MPI_BYTE, in, 2 << 20, MPI_BYTE, MPI_COMM_WORLD);
}

static void *exchange_often(void *tag)
{
    char received[8];
    for (int i = 0; i < 200; i++)
        MPI_Sendrecv(out, 8, MPI_BYTE, next, *(int *)tag, received, 8, MPI_BYTE, previous,
                     *(int *)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    pthread_t handles[3];
    int tags[3] = {0, 1, 2};
    for (int i = 0; i < 3; i++)
        pthread_create(&handles[i], NULL, exchange_often, &tags[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(handles[i], NULL);
}

// `number` thousand probes, with a reduction after every hundred, and one long wait at the end.
static void many_calls(void)
{
    for (int i = 0, flag; i < 1000 * number; i++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        if (i % 100 == 0)
            MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    work(rank == 1 ? 400 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } BEHAVIOURS[] = {
        {"messages", messages},     {"collectives", collectives},   {"remote", remote},
        {"regions", regions},       {"late-rank", late_rank},       {"slow-thread", slow_thread},
        {"serial", serial_work},    {"transfer", transfer},         {"threads", threads},
        {"many-calls", many_calls}, {"mpi-4", large_and_persistent}};
    int provided;
    MPI_Init_thread(&argc, &argv,
                    strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof BEHAVIOURS / sizeof *BEHAVIOURS; i++)
        if (strcmp(argv[1], BEHAVIOURS[i].name) == 0)
            BEHAVIOURS[i].run();
    MPI_Finalize();
    return strcmp(argv[1], "exit") == 0 ? number : 0;
}
