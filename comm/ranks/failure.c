#include "comm/ranks/failure.h"

#include <sched.h>
#include <setjmp.h>

#include "instrument/region.h"
#include "kernels/matrix/segment.h"

enum { SPINS_BEFORE_YIELDING = 2, TURNS_BETWEEN_PROBES = 32, NOBODY = -1 };

typedef struct {
    jmp_buf exit;
    MPI_Comm comm;
    volatile int code, reporter; // MPI's error on this rank, or the rank that reported one
    void (*volatile progress)(void *data);
    void *volatile data;
} Guard;

static _Thread_local Guard *current;

static void report(const Guard *guard, Status *status)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length, rank = 0, size = 0;
    if (guard->code == MPI_SUCCESS) {
        status_set(status, EXIT_MACHINE, "an MPI call failed on rank %d", guard->reporter);
        return;
    }
    MPI_Error_string(guard->code, text, &length);
    status_set(status, EXIT_MACHINE, "an MPI call failed: %s", text);
    // MPI has failed already, so nothing more can be done if these calls fail too.
    if (guard->comm != MPI_COMM_NULL && MPI_Comm_rank(guard->comm, &rank) == MPI_SUCCESS)
        MPI_Comm_size(guard->comm, &size);
    for (int other = 0; other < size; other++) {
        MPI_Request request;
        if (other != rank &&
            MPI_Isend(NULL, 0, MPI_BYTE, other, FAILURE_TAG, guard->comm, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
    }
}

static bool has_failed(const Guard *guard)
{
    return guard && (guard->code != MPI_SUCCESS || guard->reporter != NOBODY);
}

bool failure_guard(MPI_Comm comm, void (*work)(void *data), void *data, Status *status)
{
    Guard guard, *outer = current;
    guard.comm = comm;
    guard.code = MPI_SUCCESS;
    guard.reporter = NOBODY;
    guard.progress = NULL;
    current = &guard;
    if (setjmp(guard.exit) == 0)
        work(data);
    current = outer;
    if (!has_failed(&guard))
        return true;
    // The work may have been cut short while other ranks were mapping a segment, whose file would
    // then outlive the program.
    segment_remove_name();
    status_clear(status);
    report(&guard, status);
    return false;
}

bool mpi_note(int code)
{
    if (code != MPI_SUCCESS && !current)
        MPI_Comm_call_errhandler(MPI_COMM_SELF, code);
    else if (code != MPI_SUCCESS && current->code == MPI_SUCCESS)
        current->code = code;
    return code == MPI_SUCCESS;
}

bool mpi_has_failed(void)
{
    return has_failed(current);
}

void mpi_require(int code)
{
    if (!mpi_note(code) && current)
        longjmp(current->exit, 1);
}

void wait_drives(void (*progress)(void *data), void *data)
{
    current->progress = progress;
    current->data = data;
}

void wait_pause(int64_t turn)
{
    if (current && current->progress)
        current->progress(current->data);
    // MPI's own waits spin, which starves the ranks that share a core.
    if (turn >= SPINS_BEFORE_YIELDING)
        sched_yield();
    // The probe also lets MPI finish the program's own sends, which another rank may be waiting for
    // before it joins this call.
    if (current && current->comm != MPI_COMM_NULL && turn >= SPINS_BEFORE_YIELDING &&
        turn % TURNS_BETWEEN_PROBES == 0) {
        MPI_Status news;
        int arrived;
        if (mpi_note(MPI_Iprobe(MPI_ANY_SOURCE, FAILURE_TAG, current->comm, &arrived, &news)) &&
            arrived)
            current->reporter = news.MPI_SOURCE;
    }
    if (has_failed(current)) {
        polling_end(0);
        longjmp(current->exit, 1);
    }
}

void wait_until(atomic_int_fast64_t *counter, int64_t value)
{
    // A look takes about a nanosecond, so this many of them take as long as yielding the core.
    enum { LOOKS_IN_A_TURN = 128 };
    polling_begin();
    for (int64_t looks = 1; atomic_load_explicit(counter, memory_order_acquire) != value; looks++)
        if (looks % LOOKS_IN_A_TURN == 0)
            wait_pause(SPINS_BEFORE_YIELDING + looks / LOOKS_IN_A_TURN);
    polling_end(0);
}
