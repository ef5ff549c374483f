// libgridmul in programs that are short of something, or use MPI in unusual ways.
// Usage, on 2 ranks: hardship CASE
#include <dirent.h>
#include <fenv.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/lib/guest.h"

// Returns the library's code, having checked the product if that is 0.
static int multiply(gridmul_context *context, int64_t m, int64_t k, char transb)
{
    gridmul_matrix a = filled(context, m, k, 2), c = filled(context, m, 256, 1);
    gridmul_matrix b = transb == 'N' ? filled(context, k, 256, 3) : filled(context, 256, k, 3);
    int code = gridmul_gemm(context, 'N', transb, &ONE, &a, &b, &ZERO, &c);
    CHECK(code != 0 || all_are(context, &c, 6.0 * (double)k));
    free(a.data);
    free(b.data);
    free(c.data);
    return code;
}

static gridmul_context *created(MPI_Comm comm)
{
    gridmul_context *context;
    CHECK(gridmul_create(comm, 1, 2, &context) == 0);
    return context;
}

// On MPICH a context takes three communicators while it is made, and keeps one.
static void communicators(void)
{
    static MPI_Comm taken[1 << 14];
    gridmul_context *first, *second;
    int count = 0;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    while (count < 1 << 14 && MPI_Comm_dup(MPI_COMM_WORLD, &taken[count]) == MPI_SUCCESS)
        count++;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    for (int left = 0; left < 3; left++) {
        CHECK(gridmul_create(MPI_COMM_WORLD, 1, 2, &first) == 1 && !first);
        MPI_Comm_free(&taken[--count]);
    }
    first = created(MPI_COMM_WORLD);
    CHECK(multiply(first, 256, 256, 'N') == 0 &&
          gridmul_create(MPI_COMM_WORLD, 1, 2, &second) == 1);
    for (int left = 2; left > 0; left--)
        CHECK(MPI_Comm_dup(MPI_COMM_WORLD, &taken[count++]) == MPI_SUCCESS);
    gridmul_destroy(first);
}

static int sessions(void)
{
#if MPI_VERSION >= 4
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    gridmul_context *context;
    CHECK(gridmul_create(MPI_COMM_WORLD, 1, 2, &context) == 2);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "gridmul", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    context = created(comm);
    CHECK(multiply(context, 256, 256, 'T') == 0);
    gridmul_destroy(context);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    return failures > 0;
#else
    return 1;
#endif
}

static void worker_traps(void)
{
    int trapping = 0;
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    gridmul_context *context = created(MPI_COMM_WORLD);
    gridmul_set(context, "grid.threads", "3");
    CHECK(multiply(context, 256, 256, 'N') == 0);
#pragma omp parallel num_threads(3) reduction(+ : trapping)
    trapping += fegetexcept() == (FE_INVALID | FE_DIVBYZERO);
    CHECK(trapping == 3);
    fedisableexcept(FE_ALL_EXCEPT);
    gridmul_destroy(context);
}

static void address_space(void)
{
    char text[100] = "";
    struct rlimit limit;
    gridmul_context *context = created(MPI_COMM_WORLD);
    gridmul_set(context, "grid.threads", "4");
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    getrlimit(RLIMIT_AS, &limit);
    rlim_t used = strtoul(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    setrlimit(RLIMIT_AS, &(struct rlimit){used + 10000000, limit.rlim_max});
    CHECK(multiply(context, 256, 256, 'N') <= 1);
    setrlimit(RLIMIT_AS, &limit);
    CHECK(multiply(context, 256, 256, 'N') == 0);
    gridmul_destroy(context);
}

static int thread_count(void)
{
    struct dirent **entries;
    int count = scandir("/proc/self/task", &entries, NULL, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count;
}

// On one rank. Prints the threads that the library uses by default.
static void threads(void)
{
    gridmul_context *context;
    int before = thread_count();
    CHECK(gridmul_create(MPI_COMM_WORLD, 1, 1, &context) == 0 &&
          multiply(context, 256, 256, 'N') == 0);
    printf("%d\n", 1 + thread_count() - before);
    gridmul_destroy(context);
}

// With 24 MB of /dev/shm.
static void small_shared_memory(void)
{
    gridmul_context *context = created(MPI_COMM_WORLD);
    gridmul_set(context, "grid.rows", "1");
    gridmul_set(context, "grid.cols", "2");
    for (int call = 0; call < 5; call++) {
        gridmul_timings timings;
        CHECK(multiply(context, call % 2 ? 500 : 20000, 512, 'N') == 0);
        gridmul_last_timings(context, &timings);
        CHECK(timings.shared == call % 2);
    }
    gridmul_destroy(context);
}

// No barrier ends a call, so one rank may start the next while the other is still in the last.
static void back_to_back(void)
{
    gridmul_context *context = created(MPI_COMM_WORLD);
    gridmul_matrix a = filled(context, 20, 70, 2), b = filled(context, 70, 70, 3),
                   c = filled(context, 20, 70, 0);
    gridmul_set(context, "grid.cols", "2");
    for (int call = 0; call < 100000; call++)
        CHECK(gridmul_gemm(context, 'N', 'N', &ONE, &a, &b, &ONE, &c) == 0);
    CHECK(all_are(context, &c, 100000 * 6 * 70));
    free(a.data);
    free(b.data);
    free(c.data);
    gridmul_destroy(context);
}

// Contexts end in any order, and one of them on one rank only.
static void endings(void)
{
    gridmul_context *contexts[3];
    for (int i = 0; i < 3; i++)
        CHECK(multiply(contexts[i] = created(MPI_COMM_WORLD), 256, 256, 'N') == 0);
    gridmul_destroy(contexts[rank]);
    gridmul_destroy(contexts[1 - rank]);
    if (rank == 0)
        gridmul_release(contexts[2]);
    CHECK(multiply(contexts[2], 256, 256, 'N') == 0);
    if (rank == 0)
        gridmul_destroy(contexts[2]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        gridmul_destroy(contexts[2]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {{"communicators", communicators},
                 {"worker_traps", worker_traps},
                 {"address_space", address_space},
                 {"threads", threads},
                 {"small_shared_memory", small_shared_memory},
                 {"endings", endings},
                 {"back_to_back", back_to_back}};
    int ran = 0;
    if (argc != 2 || strcmp(argv[1], "sessions") == 0)
        return argc != 2 || sessions();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        if (strcmp(argv[1], CASES[i].name) == 0 && ++ran)
            CASES[i].run();
    MPI_Finalize();
    return failures > 0 || ran != 1;
}
