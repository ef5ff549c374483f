// Collective and one-sided calls. Traffic is logical: who needs whose data, whatever the algorithm.
#include "instrument/pmpi/notes.h"

#include <stdlib.h>

#include "instrument/base/memory.h"
#include "instrument/pmpi/pending.h"
#include "instrument/profile/peers.h"
#include "instrument/profile/traffic.h"
#include "instrument/region.h"

static Meeting next_meeting(Peers *peers, Side side, double when, Pending *pending)
{
    uint64_t key = key_mix(peers->key, peers->operations);
    if (pending)
        pending->need = (Dependency){NEEDS_ALL, .key = peers->key, .operation = peers->operations};
    peers->operations++;
    return meeting_make(peers->size > 1 || peers->me < 0 ? key : 0, side, when);
}

static void meet(const MpiCall *call, Peers *peers, Side side, const MPI_Request *request)
{
    Pending *pending = request ? pending_add(*request, PENDING_COLLECTIVE) : NULL;
    Meeting meeting = next_meeting(peers, side, call->begin, pending);
    if (pending)
        pending->meeting = meeting;
    else
        meetings_log_wait(&meeting, call->begin, call->end, 1);
}

// Into `by_peer`, to be sent later, or else into the traffic.
static void send_to(const Peers *peers, int peer, int64_t bytes, int64_t *by_peer)
{
    if (by_peer)
        by_peer[peer] += bytes;
    else
        traffic_add(TRAFFIC_COLLECTIVE, peers->world_ranks[peer], bytes);
}

static void send_to_peers(const MpiCall *call, Peers *peers, int first, int64_t *by_peer)
{
    if (first == 0 && !call->amounts.given && !by_peer) {
        peers->to_everyone += ledger_is_paused() ? 0 : call->bytes;
        return;
    }
    for (int peer = first; peer < peers->size; peer++)
        if (peer != peers->me)
            send_to(peers, peer, bytes_for_peer(call, peer), by_peer);
}

static int ask_degrees(MPI_Comm comm, int topology, int *incoming, int *outgoing)
{
    int weighted;
    if (topology == MPI_CART)
        return PMPI_Cartdim_get(comm, outgoing);
    if (topology == MPI_GRAPH)
        return PMPI_Graph_neighbors_count(comm, rank_in(comm), outgoing);
    return PMPI_Dist_graph_neighbors_count(comm, incoming, outgoing, &weighted);
}

// The caller frees the list. It is empty if MPI will not tell.
static int *neighbours_of(MPI_Comm comm, int *count)
{
    int topology, incoming = 0, degree = 0;
    *count = 0;
    if (!answered(PMPI_Topo_test(comm, &topology)) ||
        !answered(ask_degrees(comm, topology, &incoming, &degree)))
        return NULL;
    size_t outgoing = (size_t)degree;
    int *list = allocate(2 * (outgoing + (size_t)incoming), sizeof(int)), outcome = MPI_SUCCESS;
    if (topology == MPI_CART) {
        for (size_t axis = 0; axis < outgoing && outcome == MPI_SUCCESS; axis++)
            outcome = PMPI_Cart_shift(comm, (int)axis, 1, &list[2 * axis], &list[2 * axis + 1]);
        degree *= 2;
    } else if (topology == MPI_GRAPH) {
        outcome = PMPI_Graph_neighbors(comm, rank_in(comm), degree, list);
    } else {
        int *sources = list + 2 * outgoing;
        outcome = PMPI_Dist_graph_neighbors(comm, incoming, sources, sources + incoming, degree,
                                            list, list + outgoing);
    }
    *count = answered(outcome) ? degree : 0;
    return list;
}

// The call's size becomes what all its neighbours get, unless each gets the same.
static void send_to_neighbours(MpiCall *call, MPI_Comm comm, int64_t *by_peer)
{
    int count = 0, *neighbours = neighbours_of(comm, &count);
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        if (neighbours[i] >= 0) {
            send_to(peers_of_comm(comm), neighbours[i], bytes_for_peer(call, i), by_peer);
            total += bytes_for_peer(call, i);
        }
    call->bytes = call->amounts.given ? total : call->bytes;
    free(neighbours);
}

// Works out the traffic, and returns this rank's side of it.
static Side take_part(MpiCall *call, MPI_Comm comm, Pattern pattern, int root, int64_t *by_peer)
{
    Peers *peers = peers_of_comm(comm);
    bool rooted = pattern == ROOT_TO_ALL || pattern == ALL_TO_ROOT;
    bool at_root = rooted && root == (peers->me < 0 ? MPI_ROOT : peers->me);
    if (pattern == TO_NEIGHBOURS)
        send_to_neighbours(call, comm, by_peer);
    else if (pattern == ALL_TO_ROOT && !at_root && root >= 0)
        send_to(peers, root, call->bytes, by_peer);
    else if (!rooted || (pattern == ROOT_TO_ALL && at_root))
        send_to_peers(call, peers, pattern == TO_HIGHER ? peers->me + 1 : 0, by_peer);
    Side side = at_root == (pattern == ROOT_TO_ALL) ? SIDE_SENDER : SIDE_RECEIVER;
    return rooted ? side : SIDE_BOTH;
}

void note_collective(MpiCall *call, MPI_Comm comm, Pattern pattern, int root,
                     const MPI_Request *request)
{
    meet(call, peers_of_comm(comm), take_part(call, comm, pattern, root, NULL), request);
}

void note_persistent_collective(MpiCall *call, MPI_Comm comm, Pattern pattern, int root,
                                const MPI_Request *request)
{
    Pending *pending = pending_add(*request, PENDING_COLLECTIVE);
    if (pending) {
        pending->persistent = true;
        pending->active = false;
        pending->peers = peers_of_comm(comm);
        pending->peers->holders++;
        pending->bytes_by_peer = allocate((size_t)pending->peers->size, sizeof(int64_t));
        pending->side = take_part(call, comm, pattern, root, pending->bytes_by_peer);
        pending->bytes = call->bytes;
    }
    // The bytes move at each start.
    call->bytes = 0;
}

void note_collective_started(Pending *pending, double when)
{
    for (int peer = 0; peer < pending->peers->size; peer++)
        send_to(pending->peers, peer, pending->bytes_by_peer[peer], NULL);
    pending->active = true;
    pending->meeting = next_meeting(pending->peers, pending->side, when, pending);
}

void note_file_request(const MpiCall *call, const MPI_Request *request)
{
    Pending *pending = pending_find(*request);
    if (pending || (pending = pending_add(*request, PENDING_FILE)))
        pending->access = call->routine->access;
}

void note_file_opened(MpiCall *call, MPI_Comm comm, MPI_File file)
{
    Peers *origin = peers_of_comm(comm);
    peers_adopt_file(origin, file);
    meet(call, origin, SIDE_BOTH, NULL);
}

void note_file_collective(MpiCall *call, MPI_File file, const MPI_Request *request)
{
    Peers *peers = peers_of_file(file);
    if (peers)
        meet(call, peers, SIDE_BOTH, request);
}

void note_file_closed(MpiCall *call)
{
    note_file_collective(call, call->file, NULL);
    peers_forget_file(call->file);
}

void note_new_comm(MpiCall *call, MPI_Comm parent, MPI_Comm comm)
{
    Peers *origin = peers_of_comm(parent);
    meet(call, origin, SIDE_BOTH, NULL);
    if (comm != MPI_COMM_NULL)
        peers_adopt_comm(origin, comm);
}

void note_joined(MpiCall *call, MPI_Comm comm)
{
    if (peers_of_comm(comm))
        meet(call, peers_of_comm(comm), SIDE_BOTH, NULL);
}

void note_new_window(MpiCall *call, MPI_Comm comm, MPI_Win window)
{
    Peers *origin = peers_of_comm(comm);
    peers_adopt_window(origin, window);
    meet(call, origin, SIDE_BOTH, NULL);
}

void note_fence(MpiCall *call, MPI_Win window)
{
    Peers *peers = peers_of_window(window);
    if (peers)
        meet(call, peers, SIDE_BOTH, NULL);
}

void note_remote_access(MPI_Win window, int peer, int64_t sent, int64_t fetched)
{
    const Peers *peers = peers_of_window(window);
    if (!peers || peer < 0 || peer >= peers->size)
        return;
    traffic_add(TRAFFIC_PUT, peers->world_ranks[peer], sent);
    traffic_add(TRAFFIC_GET, peers->world_ranks[peer], fetched);
}
