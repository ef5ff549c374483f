// MPI programs whose trouble lies on a known line, which a comment marks. Usage: troubles NAME
// [NUMBER]
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <math.h>
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define WORLD MPI_COMM_WORLD

static int rank, ranks, number;
static char block[1 << 20];
static volatile double sink;

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#define BURN(seconds)                                                                              \
    for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;)                             \
        for (int turn = 0; turn < 50000; turn++)                                                   \
    (sink = sink * 0.5 + 1)

APART static void common_work(double seconds)
{
    BURN(seconds);
}

APART static void extra_work(double seconds)
{
    BURN(seconds); // hot
}

APART static void library_work(void)
{
    for (double end = cpu_seconds() + 0.5; cpu_seconds() < end;)
        for (int turn = 0; turn < 5000; turn++)
            sink = tgamma(fmod(sink, 3) + 1.5); // library
}

APART static void synchronise(void)
{
    MPI_Barrier(WORLD); // wrapper
}

static inline __attribute__((always_inline)) void inlined_sum(void)
{
    MPI_Allreduce(MPI_IN_PLACE, block, 1, MPI_INT, MPI_SUM, WORLD); // inlined
}

static void delays(void)
{
    for (int round = 0; round < 5; round++) {
        synchronise(); // prompt
        usleep(rank == 1 ? 100000 : 0);
        synchronise(); // delayed
        usleep(rank == 0 ? 40000 : 0);
        inlined_sum(); // host
    }
}

// With a number, rank 1's extra work comes first, and the others wait during the common work.
static void late(void)
{
    for (int round = 0; round < 4; round++) {
        common_work(number ? 0 : 0.1);
        extra_work(rank == 1 ? 0.1 : 0);
        common_work(number ? 0.1 : 0);
        synchronise();
    }
}

static void uneven_end(void)
{
    extra_work(rank == 1 ? 0.5 : 0.01);
}

static void serial(void)
{
#pragma omp parallel num_threads(2)
    common_work(0.2);
    extra_work(0.3);
}

static void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop num_tasks(40)
    for (int task = 0; task < 40; task++)
        usleep(15000);
}

static void busy(void)
{
    for (int round = 0; round < 40; round++) {
#pragma omp parallel num_threads(number)
        common_work(0.005);
        synchronise();
    }
}

// The work between two polls is a few dozen nanoseconds.
static void polling(void)
{
    for (int round = 0, found; round < 2000000; round++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
        for (int turn = 0; turn < 20; turn++)
            sink = sink * 0.5 + 1;
    }
}

static void sleeping(void)
{
    sleep(1); // sleep
}

// `number` ranks write, for at least half a second.
static void writing(void)
{
    char name[32];
    snprintf(name, sizeof name, "data-%d", rank);
    int file = rank < number ? open(name, O_CREAT | O_WRONLY | O_SYNC, 0666) : -1;
    for (double end = MPI_Wtime() + 0.5; file >= 0 && MPI_Wtime() < end;)
        sink = (double)pwrite(file, block, sizeof block, 0); // write
    synchronise();
}

static void streams(void)
{
    FILE *file = fopen("text", "w+");
    fprintf(file, "%5d\n", number);
    fwrite(block, 100, 10, file);
    rewind(file);
    sink = (double)fread(block, 1, sizeof block, file);
    fclose(file);
}

static void mpi_files(void)
{
    MPI_File file = MPI_FILE_NULL;
    MPI_Request request;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int round = 0; round < 100; round++) {
        MPI_File_write_at(file, rank * (MPI_Offset)sizeof block, block, sizeof block, MPI_BYTE,
                          MPI_STATUS_IGNORE);
        MPI_File_sync(file);
    }
    MPI_File_iread_at(file, 0, block, 1000, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void leaking(void)
{
    static char *volatile kept;
    for (int round = 0; round < 50; round++, usleep(20000))
        kept = memset(malloc(4 << 20), 1, 4 << 20); // NOLINT: it is meant to leak
    sink = kept[0];
}

static void paused(void)
{
    for (int round = 0; round < 204; round++) {
        if (round == 2 || round == 202)
            MPI_Pcontrol(round == 202);
        usleep(round == 100 ? 500000 : 0);
        MPI_Allreduce(MPI_IN_PLACE, block, 1, MPI_INT, MPI_SUM, WORLD);
    }
    // What came before still counts if the job ends in a pause.
    MPI_Pcontrol(0);
}

static int copies;

static int count_copy(MPI_Comm comm, int key, void *extra, void *from, void *to, int *copied)
{
    (void)comm, (void)key, (void)extra, (void)from, (void)to;
    *copied = 0;
    return copies++, MPI_SUCCESS;
}

// Short waits that cannot be restarted, between bursts of work.
static void undisturbed(void)
{
    int key;
    MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, NULL);
    for (double end = cpu_seconds() + 0.5; cpu_seconds() < end;) {
        sigset_t none;
        sigemptyset(&none);
        errno = EDOM;
        if (fputs("", stdout) < 0 || errno != EDOM ||
            ppoll(NULL, 0, &(struct timespec){0, 1000}, NULL) != 0 ||
            (sigtimedwait(&none, NULL, &(struct timespec){0, 1000}) < 0 && errno == EINTR))
            exit(9);
        for (int turn = 0; turn < 5000; turn++)
            sink = sink * 0.5 + 1;
    }
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    synchronise();
}

// The caller's arrays and communicator do not outlast the call that makes the request.
static void persistent(void)
{
#if MPI_VERSION >= 4
    MPI_Comm ring;
    MPI_Request request;
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
    int counts[] = {2, 2};
    MPI_Cart_create(WORLD, 1, &ranks, &(int){1}, 0, &ring);
    MPI_Alltoallw_init(block, counts, (int[]){0, 8}, types, block + 64, counts, (int[]){0, 8},
                       types, ring, MPI_INFO_NULL, &request);
    MPI_Neighbor_alltoallw(block, counts, (MPI_Aint[]){0, 8}, types, block + 128, counts,
                           (MPI_Aint[]){0, 8}, types, ring);
    explicit_bzero(types, sizeof types);
    MPI_Comm_free(&ring);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
#endif
}

static void announce(void)
{
    synchronise();
    if (rank == 0)
        fclose(fopen("started", "w"));
}

static void deadlock(void)
{
    MPI_Request request;
    int next = (rank + 1) % ranks;
    announce();
    if (number == 0 || (number > 1 && rank == 0))
        MPI_Recv(block, 1, MPI_INT, next, 7, WORLD, MPI_STATUS_IGNORE); // stuck
    if (number == 2)
        synchronise();
    if (number != 1)
        return;
    MPI_Irecv(block, 1, MPI_INT, next, 7, WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

// Rank 1 ends in the way that `number` picks, while the others wait for it.
// As libraries do around calls that may fail.
static void try_and_recover(void)
{
    MPI_Errhandler earlier;
    MPI_Comm_get_errhandler(WORLD, &earlier);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (earlier != MPI_ERRORS_ARE_FATAL || MPI_Send(block, 1, MPI_INT, 99, 3, WORLD) == MPI_SUCCESS)
        MPI_Abort(WORLD, 9);
    MPI_Comm_set_errhandler(WORLD, earlier);
    MPI_Errhandler_free(&earlier);
}

static void ending(void)
{
    if (number == 4)
        try_and_recover();
    announce();
    usleep(rank == 1 ? 200000 : 0);
    if (rank == 1 && number == 0)
        extra_work(100);
    if (rank == 1 && number == 1)
        MPI_Abort(WORLD, 5); // abort
    if (rank == 1 && number == 2)
        *(volatile char *)(intptr_t)number = 0; /* NOLINT: it is meant to crash */ // crash
    if (rank == 1 && number == 3)
        exit(0);
    if (rank == 1 && number == 4)
        MPI_Send(block, 1, MPI_INT, 99, 3, WORLD);               // nobody
    MPI_Recv(block, 1, MPI_INT, 1, 3, WORLD, MPI_STATUS_IGNORE); // abandoned
}

static volatile sig_atomic_t asked_to_stop;

static void on_term(int signal_number)
{
    asked_to_stop = signal_number;
}

static void graceful(void)
{
    announce();
    while (!asked_to_stop)
        usleep(1000);
}

int main(int argc, char **argv)
{
#define TROUBLE(name)                                                                              \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } TROUBLES[] = {
        TROUBLE(delays),  TROUBLE(late),        TROUBLE(uneven_end), TROUBLE(serial),
        TROUBLE(tasks),   TROUBLE(busy),        TROUBLE(sleeping),   TROUBLE(writing),
        TROUBLE(streams), TROUBLE(leaking),     TROUBLE(mpi_files),  TROUBLE(library_work),
        TROUBLE(paused),  TROUBLE(undisturbed), TROUBLE(persistent), TROUBLE(deadlock),
        TROUBLE(ending),  TROUBLE(graceful),    TROUBLE(polling)};
    int provided;
    if (strcmp(argv[1], "graceful") == 0)
        signal(SIGTERM, on_term);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof TROUBLES / sizeof *TROUBLES; i++)
        if (strcmp(argv[1], TROUBLES[i].name) == 0)
            TROUBLES[i].run();
    int traps = fegetexcept();
    MPI_Finalize();
    return copies > 0 || traps != fegetexcept() || fetestexcept(FE_INVALID | FE_DIVBYZERO) ? 8 : 0;
}
