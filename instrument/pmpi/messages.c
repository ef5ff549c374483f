// Point-to-point calls and the completion of requests.
#include "instrument/pmpi/notes.h"

#include "instrument/base/memory.h"
#include "instrument/pmpi/pending.h"
#include "instrument/profile/peers.h"
#include "instrument/profile/traffic.h"
#include "instrument/region.h"

enum { CHANNELS = 1 << 16 };

// MPI keeps the order of messages with the same ends and tag, so the nth send meets the nth
// receive.
typedef struct {
    uint64_t key;
    uint32_t messages[2]; // by side
} Channel;

static Channel channels[CHANNELS];
static int channels_used;

static uint64_t message_key(uint64_t comm_key, int from, int to, int tag, Side side, int advance)
{
    if (comm_key == 0 || from < 0 || to < 0 || tag < 0)
        return 0;
    uint64_t key = key_mix(key_mix(comm_key, (uint64_t)from << 32 | (uint64_t)to), (uint64_t)tag);
    Channel *channel = &channels[key % CHANNELS];
    while (channel->key != key && channel->key != 0)
        channel = &channels[(channel - channels + 1) % CHANNELS];
    if (channel->key == 0 && channels_used >= CHANNELS / 2) {
        ledger.dropped |= DROPPED_CHANNELS;
        return 0;
    }
    channels_used += channel->key == 0;
    channel->key = key;
    uint32_t number = channel->messages[side];
    channel->messages[side] += (uint32_t)advance;
    return key_mix(key, number);
}

// Wildcards and MPI_PROC_NULL stay negative.
static int peer_name(int peer, int offset)
{
    return peer < 0 ? peer : peer + offset;
}

static void address(Pending *pending, MPI_Comm comm, int peer, int tag)
{
    if (comm == MPI_COMM_NULL)
        return;
    const Peers *peers = peers_of_comm(comm);
    pending->need =
        (Dependency){pending->kind == PENDING_SEND ? NEEDS_RECEIVER : NEEDS_SENDER,
                     peer >= 0 ? peers->world_ranks[peer] : MPI_UNDEFINED, tag, peers->key, 0};
    if (peer == MPI_PROC_NULL)
        pending->need.kind = NEEDS_NOBODY;
    pending->me = peers->my_name;
    pending->peer = peer;
    pending->peer_offset = peers->peer_offset;
}

static uint64_t receive_key(const Pending *pending, int source, int tag, int advance)
{
    return message_key(pending->need.key, peer_name(source, pending->peer_offset), pending->me, tag,
                       SIDE_RECEIVER, advance);
}

// A receive with a wildcard gets its key when it completes.
static void post(Pending *pending, double when)
{
    pending->active = true;
    if (pending->kind == PENDING_RECEIVE) {
        pending->meeting = meeting_make(receive_key(pending, pending->peer, pending->need.tag, 1),
                                        SIDE_RECEIVER, when);
        return;
    }
    traffic_add(TRAFFIC_POINT_TO_POINT, pending->need.rank, pending->bytes);
    pending->meeting = meeting_make(message_key(pending->need.key, pending->me,
                                                peer_name(pending->peer, pending->peer_offset),
                                                pending->need.tag, SIDE_SENDER, 1),
                                    SIDE_SENDER, when);
}

MPI_Status *call_status(MpiCall *call, MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE ? call->stack_statuses : status;
}

void note_send(MpiCall *call, MPI_Comm comm, int peer, int tag, const MPI_Request *request)
{
    Pending untracked = {.kind = PENDING_SEND};
    Pending *tracked = request ? pending_add(*request, PENDING_SEND) : NULL;
    Pending *pending = tracked ? tracked : &untracked;
    address(pending, comm, peer, tag);
    pending->bytes = call->bytes;
    post(pending, call->begin);
    if (!request)
        meetings_log_wait(&pending->meeting, call->begin, call->end, 1);
}

static void log_arrival(const MpiCall *call, MPI_Comm comm, const MPI_Status *status,
                        Meeting meeting)
{
    const Peers *peers = peers_of_comm(comm);
    meeting.key =
        message_key(peers->key, peer_name(status->MPI_SOURCE, peers->peer_offset), peers->my_name,
                    status->MPI_TAG, SIDE_RECEIVER, meeting.side == SIDE_RECEIVER);
    meetings_log_wait(&meeting, call->begin, call->end, 1);
}

void note_receive(MpiCall *call, MPI_Comm comm, const MPI_Status *status)
{
    call->bytes = bytes_received(status);
    log_arrival(call, comm, status, meeting_make(0, SIDE_RECEIVER, call->begin));
}

void note_exchange(MpiCall *call, MPI_Comm comm, int peer, int tag, const MPI_Status *status)
{
    note_send(call, comm, peer, tag, NULL);
    log_arrival(call, comm, status, meeting_make(0, SIDE_RECEIVER, call->begin));
}

void note_exchange_posted(MpiCall *call, MPI_Comm comm, int peer, int tag, int source,
                          int source_tag, const MPI_Request *request)
{
    note_send(call, comm, peer, tag, NULL);
    note_receive_posted(call, comm, source, source_tag, request);
}

// Probes that find nothing were waiting for the message that the next one finds.
void note_probe(MpiCall *call, MPI_Comm comm, const MPI_Status *status, bool takes_message)
{
    static FAST_THREAD_LOCAL Meeting search;
    if (search.polled_seconds == 0 || search.region != ledger.current)
        search = meeting_make(0, SIDE_ONLOOKER, call->begin);
    if (!status) {
        meeting_add_poll(&search, call->begin, call->end);
        return;
    }
    search.side = takes_message ? SIDE_RECEIVER : SIDE_ONLOOKER;
    log_arrival(call, comm, status, search);
    search.polled_seconds = 0;
}

void note_cancelled(MPI_Request request)
{
    Pending *pending = pending_find(request);
    if (pending)
        pending->cancelling = pending->kind == PENDING_RECEIVE;
}

static void complete_receive(MpiCall *call, Pending *pending, const MPI_Status *status)
{
    int cancelled = 0;
    if (pending->cancelling)
        answered(PMPI_Test_cancelled(status, &cancelled));
    pending->cancelling = false;
    if (cancelled) {
        // Its place in the order of messages goes to the next receive.
        receive_key(pending, pending->peer, pending->need.tag, -1);
        pending->meeting.key = 0;
        return;
    }
    call->bytes += bytes_received(status);
    if (pending->meeting.key == 0)
        pending->meeting.key = receive_key(pending, status->MPI_SOURCE, status->MPI_TAG, 1);
}

void note_receive_posted(MpiCall *call, MPI_Comm comm, int source, int tag,
                         const MPI_Request *request)
{
    Pending untracked = {.kind = PENDING_RECEIVE};
    Pending *tracked = pending_add(*request, PENDING_RECEIVE);
    address(tracked ? tracked : &untracked, comm, source, tag);
    post(tracked ? tracked : &untracked, call->begin);
}

void note_persistent(MPI_Comm comm, bool sends, int peer, int tag, int64_t bytes,
                     const MPI_Request *request)
{
    Pending *pending = pending_add(*request, sends ? PENDING_SEND : PENDING_RECEIVE);
    if (!pending)
        return;
    address(pending, comm, peer, tag);
    pending->bytes = bytes;
    pending->persistent = true;
    pending->active = false;
}

void note_started(MpiCall *call, int count, const MPI_Request *requests)
{
    for (int i = 0; i < count; i++) {
        Pending *pending = pending_find(requests[i]);
        if (pending && pending->persistent) {
            (pending->kind == PENDING_COLLECTIVE ? note_collective_started : post)(pending,
                                                                                   call->begin);
            call->bytes += pending->bytes;
        }
    }
}

void forget_request(const MPI_Request *request)
{
    ledger_lock();
    Pending *pending = request ? pending_find(*request) : NULL;
    if (pending && pending->active)
        meetings_log(&pending->meeting);
    if (pending)
        pending_remove(pending);
    ledger_unlock();
}

MPI_Status *watch_requests(MpiCall *call, int count, const MPI_Request *requests,
                           MPI_Status *statuses, int status_count)
{
    MPI_Status *own_statuses = call->stack_statuses;
    call->watched = call->stack_requests;
    call->watched_count = requests && count > 0 ? count : 0;
    if (call->watched_count > REQUESTS_ON_STACK) {
        call->heap = reallocate(NULL, (size_t)count, sizeof(MPI_Request) + sizeof(MPI_Status));
        own_statuses = call->heap;
        call->watched = (MPI_Request *)(own_statuses + count);
    }
    for (int i = 0; i < call->watched_count; i++)
        call->watched[i] = requests[i];
    // NOLINTNEXTLINE(bugprone-branch-clone): the standard lets the two constants differ
    bool ignored = statuses == (status_count == 1 ? MPI_STATUS_IGNORE : MPI_STATUSES_IGNORE);
    return ignored ? own_statuses : statuses;
}

static void note_unfinished(const MpiCall *call)
{
    for (int i = 0; i < call->watched_count; i++) {
        Pending *pending = pending_find(call->watched[i]);
        if (pending && pending->active) {
            meeting_add_poll(&pending->meeting, call->begin, call->end);
            ledger.awaiting_collective = pending->kind == PENDING_COLLECTIVE;
            ledger.awaiting_file = pending->access;
            return;
        }
    }
}

void note_completed(MpiCall *call, int count, const int *indices, const MPI_Status *statuses)
{
    if (count == 0)
        note_unfinished(call);
    for (int i = 0; i < count; i++) {
        Pending *pending = pending_find(call->watched[indices ? indices[i] : i]);
        if (!pending || !pending->active)
            continue;
        if (pending->kind == PENDING_RECEIVE)
            complete_receive(call, pending, &statuses[i]);
        ledger.awaiting_collective |= pending->kind == PENDING_COLLECTIVE;
        ledger.awaiting_file = pending->access ? pending->access : ledger.awaiting_file;
        meetings_log_wait(&pending->meeting, call->begin, call->end, count);
        pending->active = false;
        pending->meeting.key = 0;
        if (!pending->persistent)
            pending_remove(pending);
    }
}
