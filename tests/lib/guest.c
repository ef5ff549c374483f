// Checks that libgridmul is a good guest. Linked with --wrap, to see what it asks of the system.
// Usage, on 4 ranks: guest warm | errors | memory | traps
#include <fenv.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/lib/guest.h"

static int set_ups;
static bool refuses_memory;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(mmap) __real_mmap64, __wrap_mmap64;

void *__wrap_mmap64(void *address, size_t length, int protection, int flags, int file, off_t offset)
{
    set_ups++;
    return refuses_memory ? MAP_FAILED
                          : __real_mmap64(address, length, protection, flags, file, offset);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static gridmul_matrix window(gridmul_matrix array, int64_t row, int64_t col, int64_t rows,
                             int64_t cols)
{
    array.row_offset = row;
    array.col_offset = col;
    array.rows = rows;
    array.cols = cols;
    return array;
}

// The updates of a factorisation, and then products that shrink on every side.
static void warm(gridmul_context *context, gridmul_matrix *abc)
{
    for (int64_t done = 64, size = abc->rows; done < size; done += 64) {
        gridmul_matrix a = window(*abc, done, done - 64, size - done, 64);
        gridmul_matrix b = window(*abc, done - 64, done, 64, size - done);
        gridmul_matrix c = window(*abc, done, done, size - done, size - done);
        set_ups = 0;
        CHECK(gridmul_gemm(context, 'N', 'N', &ONE, &a, &b, &ZERO, &c) == 0);
        CHECK((set_ups > 0) == (done == 64));
    }
    // With some tiles, one of the smaller products gets a plan whose rings outgrow the segments.
    int cold_calls = 0;
    for (int64_t size = abc->rows; size > 0; size -= 37) {
        gridmul_matrix a = window(abc[0], 0, 0, size, size), b = window(abc[1], 0, 0, size, size);
        gridmul_matrix c = window(abc[2], 0, 0, size, size);
        set_ups = 0;
        CHECK(gridmul_gemm(context, 'T', 'N', &ONE, &a, &b, &ZERO, &c) == 0);
        cold_calls += set_ups > 0 && size < abc->rows;
    }
    CHECK(cold_calls <= 1);
}

static void refuse(gridmul_context *context, gridmul_matrix a, gridmul_matrix *abc, char op,
                   int code, const char *words)
{
    CHECK(gridmul_gemm(context, op, 'N', &ONE, &a, &abc[1], &ZERO, &abc[2]) == code);
    CHECK(strstr(gridmul_error(context), words));
    CHECK(all_are(context, &abc[2], 1));
}

static void errors(gridmul_context *context, gridmul_matrix *abc)
{
    gridmul_matrix a[5] = {abc[0], abc[0], abc[0], abc[0], abc[0]};
    gridmul_context *other;
    a[0].ld -= rank == 2;
    a[1].data = rank == 3 ? NULL : a[1].data;
    a[2].cols--;
    a[3].first_row_owner = rank == 1;
    a[4].block_rows = 0;
    refuse(context, a[0], abc, 'N', 2, "on rank 2");
    refuse(context, a[1], abc, 'N', 2, "no data on rank 3");
    refuse(context, a[2], abc, 'N', 2, "do not conform");
    refuse(context, a[3], abc, 'N', 2, "rank");
    refuse(context, a[4], abc, 'N', 2, "block of 0 rows");
    refuse(context, abc[0], abc, rank ? 'N' : 'X', 2, "expected 'N'");
    refuse(context, abc[0], abc, rank ? 'N' : 'T', 2, "ranks differ");
    CHECK(gridmul_set(context, "summa.strassen", "4") == 2 &&
          gridmul_set(context, "matrix.m", "4") == 2);
    CHECK(gridmul_create(MPI_COMM_WORLD, 3, 1, &other) == 2 && !other);
    CHECK(gridmul_create(MPI_COMM_WORLD, rank ? 4 : 1, rank ? 1 : 4, &other) == 2);
}

static void memory(gridmul_context *context, gridmul_matrix *abc)
{
    gridmul_timings timings;
    refuses_memory = rank == 1;
    refuse(context, abc[0], abc, 'N', 1, "out of memory for the workspace on rank 1");
    refuses_memory = false;
    CHECK(gridmul_set(context, "run.memory", "10kB") == 0);
    refuse(context, abc[0], abc, 'T', 1, "run.memory allows 10000");
    gridmul_release(context);
    CHECK(gridmul_set(context, "run.memory", "12MB") == 0);
    CHECK(gridmul_set(context, "grid.threads", "64") == 0);
    refuse(context, abc[0], abc, 'T', 1, "run.memory allows 12000000");
    CHECK(gridmul_set(context, "grid.threads", "1") == 0);
    CHECK(gridmul_gemm(context, 'T', 'T', &ONE, &abc[0], &abc[1], &ZERO, &abc[2]) == 0);
    gridmul_last_timings(context, &timings);
    MPI_Allreduce(MPI_IN_PLACE, &timings.workspace_bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK(timings.slabs > 1 && timings.workspace_bytes <= 12000000);
    CHECK(all_are(context, &abc[2], (double)abc->rows));
}

static void traps(gridmul_context *context, gridmul_matrix *abc)
{
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    gridmul_set(context, "run.verify", "on");
    gridmul_set(context, "grid.threads", "2");
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    CHECK(gridmul_gemm(context, 'T', 'N', &ONE, &abc[0], &abc[1], &ONE, &abc[2]) == 0);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == 0 &&
          fegetexcept() == (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
    fedisableexcept(FE_ALL_EXCEPT);
    sched_getaffinity(0, sizeof after, &after);
    CHECK(CPU_EQUAL(&before, &after));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(gridmul_context *context, gridmul_matrix *abc);
    } CHECKS[] = {{"warm", warm}, {"errors", errors}, {"memory", memory}, {"traps", traps}};
    gridmul_context *context;
    gridmul_matrix abc[3];
    int ran = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(gridmul_create(MPI_COMM_WORLD, 2, 2, &context) == 0);
    for (int i = 0; i < 3; i++)
        abc[i] = filled(context, 1000, 1000, 1);
    for (size_t i = 0; i < sizeof CHECKS / sizeof *CHECKS; i++)
        if (argc == 2 && strcmp(argv[1], CHECKS[i].name) == 0 && ++ran)
            CHECKS[i].run(context, abc);
    free(abc[0].data);
    abc[0] = filled(context, 1000, 1000, 2);
    CHECK(gridmul_gemm(context, 'N', 'N', &ONE, &abc[0], &abc[1], &ZERO, &abc[2]) == 0);
    CHECK(all_are(context, &abc[2], 2000) && ran == 1);
    for (int i = 0; i < 3; i++)
        free(abc[i].data);
    gridmul_destroy(context);
    MPI_Finalize();
    return failures > 0;
}
