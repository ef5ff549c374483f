#include "instrument/profile/clocks.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "instrument/base/memory.h"
#include "instrument/machine/host.h"
#include "instrument/region.h"

enum { ROUND_TRIPS = 12 };

// Local time plus offset is shared time.
static struct {
    double local, offset;
} readings[2];
static int reading_count;
static double origin;

// Processes with the same boot and time namespace read the same clock.
static uint64_t clock_identity(void)
{
    struct stat space;
    return key_mix(machine_identity(), stat("/proc/self/ns/time", &space) == 0 ? space.st_ino : 0);
}

static void pass(const Exchange *exchange, double *time, int peer, bool sending)
{
    MPI_Request request;
    if (sending)
        EXCHANGE(Isend, time, 1, MPI_DOUBLE, peer, EXCHANGE_TAG, exchange->comm, &request);
    else
        EXCHANGE(Irecv, time, 1, MPI_DOUBLE, peer, EXCHANGE_TAG, exchange->comm, &request);
    exchange_wait(&request);
}

// The fastest round trip is the one most nearly symmetric.
static double offset_of(const Exchange *exchange, int peer)
{
    double fastest = INFINITY, offset = 0;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        double sent = clock_now(), theirs = 0;
        pass(exchange, &theirs, peer, true);
        pass(exchange, &theirs, peer, false);
        double seconds = clock_now() - sent;
        if (seconds < fastest) {
            fastest = seconds;
            offset = sent + seconds / 2 - theirs;
        }
    }
    return offset;
}

static int first_with_clock(const uint64_t *identities, int rank)
{
    int first = 0;
    while (identities[first] != identities[rank])
        first++;
    return first;
}

void clocks_compare(const Exchange *exchange)
{
    size_t ranks = (size_t)exchange->size;
    uint64_t *identities = allocate(ranks, sizeof *identities);
    double *offsets = allocate(ranks, sizeof *offsets), time = 0;
    identities[exchange->rank] = clock_identity();
    exchange_reduce(exchange, identities, exchange->size, MPI_UINT64_T, MPI_BOR);
    if (reading_count == 0)
        origin = clock_now();
    for (int rank = 0; rank < exchange->size && exchange->rank == 0; rank++) {
        int first = first_with_clock(identities, rank);
        if (first < rank)
            offsets[rank] = offsets[first];
        else
            offsets[rank] = (rank > 0 ? offset_of(exchange, rank) : 0) - origin;
    }
    bool answers =
        exchange->rank > 0 && first_with_clock(identities, exchange->rank) == exchange->rank;
    for (int trip = 0; trip < ROUND_TRIPS && answers; trip++) {
        pass(exchange, &time, 0, false);
        time = clock_now();
        pass(exchange, &time, 0, true);
    }
    exchange_reduce(exchange, offsets, exchange->size, MPI_DOUBLE, MPI_SUM);
    readings[reading_count].local = clock_now();
    readings[reading_count++].offset = offsets[exchange->rank];
    // Until there is a second reading, there is no drift.
    if (reading_count == 1) {
        readings[1] = readings[0];
        readings[1].local++;
    }
    free(identities);
    free(offsets);
}

double clocks_shared_time(double local)
{
    double progress = (local - readings[0].local) / (readings[1].local - readings[0].local);
    return local + readings[0].offset + progress * (readings[1].offset - readings[0].offset);
}
