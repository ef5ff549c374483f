#include "app/network/trial.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "comm/task/toolkit.h"
#include "instrument/base/memory.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"

enum { PAYLOAD_PERIOD = 251 };

static int64_t message_count(Messages messages, int ranks)
{
    return messages == ONE_PER_RANK ? ranks : (int64_t)messages;
}

int64_t trial_size(const Operation *operation, int ranks, int64_t bytes)
{
    int64_t whole = operation_reduces(operation) ? bytes / 4 * 4 : bytes;
    if (operation->sent == NO_MESSAGE)
        return 0;
    if (text_ends_with(operation->name, "v") && bytes * (ranks - 1) > INT_MAX)
        return -1;
    return whole > 0 || bytes == 0 ? whole : -1;
}

static Turns turns_for(Messages messages, int ranks, int64_t bytes, Buffering buffering)
{
    int64_t length = bytes * message_count(messages, ranks);
    if (buffering.cache_bytes == 0 || length == 0)
        return (Turns){.stride = length, .count = 1};
    // Two lines apart, so that prefetching one does not fetch the next.
    int64_t stride = round_up(length, CACHE_LINE) + 2 * CACHE_LINE;
    return (Turns){.stride = stride,
                   .count = max64(2, ceil_div(2 * buffering.cache_bytes, stride))};
}

double trial_buffer_bytes(const Operation *operation, int ranks, int64_t bytes, Buffering buffering)
{
    Turns sent = turns_for(operation->sent, ranks, bytes, buffering),
          received = turns_for(operation->received, ranks, bytes, buffering);
    return (double)(sent.stride * sent.count + received.stride * received.count);
}

// IMB's buffers come from the heap. Those on huge pages are copied much faster within a node.
static bool allocate_turns(Turns *turns, bool huge_pages)
{
    int64_t bytes = turns->stride * turns->count;
    if (huge_pages && buffer_allocate(&turns->huge, bytes))
        turns->data = turns->huge.data;
    else if (!huge_pages)
        turns->data = aligned_alloc(CACHE_LINE, (size_t)round_up(bytes + 1, CACHE_LINE));
    return turns->data != NULL;
}

static void free_turns(Turns *turns)
{
    if (!turns->huge.data)
        free(turns->data);
    buffer_free(&turns->huge);
}

// Never 0, which is what forgotten bytes hold. The prime keeps it from repeating with any page
// size.
static char payload_byte(int sender, int64_t position)
{
    return (char)(1 + (position + 37 * (int64_t)sender) % PAYLOAD_PERIOD);
}

// Small whole numbers, so that their sum is exact in any order.
static float payload_float(int sender, int64_t position)
{
    return (float)(1 + position % 5 + sender % 3);
}

static void fill_payload(const Trial *trial)
{
    const Turns *sent = &trial->sent;
    bool floats = operation_reduces(trial->operation);
    for (int64_t i = 0; i < sent->stride / 4 && floats; i++)
        ((float *)sent->data)[i] = payload_float(trial->with.rank, i);
    for (int64_t i = 0; i < sent->stride && !floats; i++)
        sent->data[i] = payload_byte(trial->with.rank, i);
    for (int64_t turn = 1; turn < sent->count; turn++)
        memcpy(sent->data + turn * sent->stride, sent->data, (size_t)sent->stride);
}

bool trial_create(Trial *trial, const Operation *operation, MPI_Comm comm, int64_t bytes,
                  Buffering buffering)
{
    CallArguments *with = &trial->with;
    *trial = (Trial){operation, {.comm = comm}, .bytes = (int)bytes};
    MPI_Comm_rank(comm, &with->rank);
    MPI_Comm_size(comm, &with->ranks);
    trial->sent = turns_for(operation->sent, with->ranks, bytes, buffering);
    trial->received = turns_for(operation->received, with->ranks, bytes, buffering);
    bool allocated = allocate_turns(&trial->sent, buffering.huge_pages) &&
                     allocate_turns(&trial->received, buffering.huge_pages);
    if (!all_true(allocated, comm) || !allocated)
        return false;
    with->count = (int)(operation_reduces(operation) ? bytes / 4 : bytes);
    with->counts = trial->counts = allocate(2 * (size_t)with->ranks, sizeof(int));
    with->offsets = trial->counts + with->ranks;
    for (int rank = 0; rank < with->ranks; rank++) {
        trial->counts[rank] = with->count;
        trial->counts[with->ranks + rank] = (int)min64(INT_MAX, rank * bytes);
    }
    fill_payload(trial);
    trial_forget(trial);
    return true;
}

void trial_destroy(Trial *trial)
{
    free_turns(&trial->sent);
    free_turns(&trial->received);
    free(trial->counts);
}

void trial_forget(Trial *trial)
{
    memset(trial->received.data, 0, (size_t)(trial->received.stride * trial->received.count));
    trial->with.received = trial->received.data;
    trial->with.sent = trial->with.sent ? trial->with.sent : trial->sent.data;
    trial->calls = 0;
}

static char *next_turn(const Turns *turns, char *present)
{
    present += turns->stride;
    return present < turns->data + turns->stride * turns->count ? present : turns->data;
}

void trial_call(Trial *trial)
{
    trial->operation->call(&trial->with);
    trial->with.sent = next_turn(&trial->sent, trial->with.sent);
    trial->with.received = next_turn(&trial->received, trial->with.received);
    trial->calls++;
}

static bool sums_are_right(const Trial *trial, const float *sums, int64_t calls)
{
    const CallArguments *with = &trial->with;
    int64_t first = trial->operation->sent == ONE_PER_RANK ? (int64_t)with->rank * with->count : 0;
    float expected[5] = {0};
    bool own = trial->operation->origin == SUM_OF_OWN;
    for (int position = 0; position < 5; position++)
        for (int64_t term = 0; term < (own ? calls : with->ranks); term++)
            expected[position] += payload_float(own ? with->rank : (int)term, position);
    for (int64_t i = 0; i < with->count; i++)
        if (sums[i] != expected[(first + i) % 5])
            return false;
    return true;
}

// MPI_PROC_NULL when nothing is received.
static int sender_of(const Trial *trial, int message)
{
    int rank = trial->with.rank, ranks = trial->with.ranks;
    switch (trial->operation->origin) {
    case FROM_NEIGHBOURS:
        return (rank + (message == 0 ? ranks - 1 : 1)) % ranks;
    case FROM_FIRST_HALF:
        return rank < ranks / 2 ? MPI_PROC_NULL : rank_opposite(rank, ranks);
    case FROM_OTHER_HALF:
        return rank_opposite(rank, ranks);
    case FROM_ROOT:
        return rank == 0 && trial->operation->sent == ONE_MESSAGE ? MPI_PROC_NULL : 0;
    default:
        return message;
    }
}

static bool bytes_are_right(const Trial *trial, const char *received)
{
    Messages sent = trial->operation->sent;
    for (int message = 0; message < message_count(trial->operation->received, trial->with.ranks);
         message++, received += trial->bytes) {
        int sender = sender_of(trial, message);
        int64_t place = sent == ONE_PER_RANK   ? trial->with.rank
                        : sent == TWO_MESSAGES ? message
                                               : 0;
        for (int64_t i = 0; i < trial->bytes && sender != MPI_PROC_NULL; i++)
            if (received[i] != payload_byte(sender, place * trial->bytes + i))
                return false;
    }
    return true;
}

void trial_check(const Trial *trial, int code, Status *status)
{
    const Turns *received = &trial->received;
    bool right = true,
         receives = !(trial->operation->traits & ONLY_ROOT_RECEIVES) || trial->with.rank == 0;
    for (int64_t turn = 0; turn < min64(received->count, trial->calls) && right && receives;
         turn++) {
        const char *data = received->data + turn * received->stride;
        right = operation_reduces(trial->operation)
                    ? sums_are_right(trial, (const float *)data,
                                     ceil_div(trial->calls - turn, received->count))
                    : bytes_are_right(trial, data);
    }
    if (!right)
        status_set(status, code,
                   "%s of %d bytes on %d ranks delivered wrong data to host %s; the MPI "
                   "library or the network is faulty there",
                   trial->operation->name, trial->bytes, trial->with.ranks, host_name());
}
