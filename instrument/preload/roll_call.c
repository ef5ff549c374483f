#include "instrument/preload/roll_call.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/text.h"
#include "instrument/region.h"

// The launcher answers one question at a time, which would hold up the start of a larger job.
enum { PATIENCE_SECONDS = 10, MOST_RANKS_BY_NAME = 1024 };
static const char VERDICT[] = "verdict", COMPLETE[] = "complete", INCOMPLETE[] = "incomplete";

static struct {
    Label name;
    char value[MPI_MAX_PORT_NAME];
} published[2];
static int published_count;

static void report_missing(int rank, const char *consequence)
{
    fprintf(stderr,
            "gridmul: warning: %s has not joined the profile after %d s, so %s. The likely cause "
            "is that only some ranks have the profiler; start every rank with gridmul profile\n",
            rank < 0 ? "a rank" : label("rank %d", rank).text, PATIENCE_SECONDS, consequence);
}

static Label full_name(const char *subject)
{
    return label("gridmul-profile-%s", subject);
}

static bool publish(const char *subject, const char *value)
{
    Label *name = &published[published_count].name;
    *name = full_name(subject);
    snprintf(published[published_count].value, MPI_MAX_PORT_NAME, "%s", value);
    if (PMPI_Publish_name(name->text, MPI_INFO_NULL, published[published_count].value) !=
        MPI_SUCCESS)
        return false;
    published_count++;
    return true;
}

static bool look_up(const char *subject, char value[MPI_MAX_PORT_NAME])
{
    return PMPI_Lookup_name(full_name(subject).text, MPI_INFO_NULL, value) == MPI_SUCCESS;
}

static bool is_present(int rank)
{
    char value[MPI_MAX_PORT_NAME];
    return look_up(label("%d", rank).text, value);
}

static bool is_first_present(int rank)
{
    while (--rank >= 0)
        if (is_present(rank))
            return false;
    return true;
}

// Another rank's verdict may have come first, and then it stands.
static bool give_verdict(int first_missing, int size)
{
    char verdict[MPI_MAX_PORT_NAME];
    bool given = publish(VERDICT, first_missing == size ? COMPLETE : INCOMPLETE);
    bool known = look_up(VERDICT, verdict), complete = known && strcmp(verdict, COMPLETE) == 0;
    if (!complete && (given || !known))
        report_missing(first_missing == size ? -1 : first_missing, "the program runs without one");
    return complete;
}

// The first rank that is present gives the verdict, and all go by what they read back. So a rank
// that comes too late costs the profile, and nothing else.
static bool call_by_name(const Exchange *world)
{
    char verdict[MPI_MAX_PORT_NAME];
    double begin = clock_now();
    for (int present = 0; !look_up(VERDICT, verdict);) {
        double waited = clock_now() - begin;
        while (world->rank == 0 && present < world->size && is_present(present))
            present++;
        if (present == world->size || (waited > PATIENCE_SECONDS && is_first_present(world->rank)))
            return give_verdict(present, world->size);
        // Ever more seldom, so that the launcher has time for the rank that is counting.
        usleep((useconds_t)(1e6 * (waited < 1 ? waited / 4 : 0.25)) + 20 * world->size);
    }
    return strcmp(verdict, COMPLETE) == 0;
}

// These messages cannot be taken back, so there is nothing to do but wait. Each rank hears from the
// one before it, and so only the first of a block of waiting ranks speaks.
static void call_by_message(const Exchange *world)
{
    int before = world->rank > 0 ? world->rank - 1 : MPI_PROC_NULL;
    int after = world->rank + 1 < world->size ? world->rank + 1 : MPI_PROC_NULL;
    MPI_Request heard, told, gathered;
    EXCHANGE(Irecv, NULL, 0, MPI_BYTE, before, EXCHANGE_TAG, world->comm, &heard);
    EXCHANGE(Isend, NULL, 0, MPI_BYTE, after, EXCHANGE_TAG, world->comm, &told);
    EXCHANGE(Ibarrier, world->comm, &gathered);
    double deadline = clock_now() + PATIENCE_SECONDS;
    while (!(exchange_test(&heard) && exchange_test(&gathered)) && clock_now() < deadline)
        sched_yield();
    if (!exchange_test(&heard) || (world->rank == 0 && !exchange_test(&gathered)))
        report_missing(world->rank - 1, "the job is waiting for it");
    exchange_wait(&heard);
    exchange_wait(&told);
    exchange_wait(&gathered);
}

// A rank without the profiler could take a message for one of the program's, but it never sees the
// name service. The mpiexec of MPICH and of Open MPI has one. Spawned jobs share their parent's.
bool roll_call(const Exchange *world)
{
    MPI_Comm parent;
    if (world->size == 1)
        return true;
    EXCHANGE(Comm_get_parent, &parent);
    if ((getenv("MPI_LOCALNRANKS") || getenv("OMPI_COMM_WORLD_SIZE")) && parent == MPI_COMM_NULL &&
        world->size <= MOST_RANKS_BY_NAME && publish(label("%d", world->rank).text, "present") &&
        is_present(world->rank))
        return call_by_name(world);
    call_by_message(world);
    return true;
}

// A name that cannot be removed goes when the launcher ends.
void roll_call_end(void)
{
    while (published_count-- > 0)
        PMPI_Unpublish_name(published[published_count].name.text, MPI_INFO_NULL,
                            published[published_count].value);
    published_count = 0;
}
