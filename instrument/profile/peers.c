#include "instrument/profile/peers.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/traffic.h"
#include "instrument/region.h"

static int comm_keyval = MPI_KEYVAL_INVALID, window_keyval = MPI_KEYVAL_INVALID;
// The most recently used come first.
static Peers *living;
static FAST_THREAD_LOCAL Peers *latest_duplicate;

bool answered(int outcome)
{
    if (outcome != MPI_SUCCESS)
        ledger.dropped |= DROPPED_ANSWERS;
    return outcome == MPI_SUCCESS;
}

static void enlist(Peers *peers)
{
    peers->previous = NULL;
    peers->next = living;
    if (living)
        living->previous = peers;
    living = peers;
}

static void unlist(const Peers *peers)
{
    *(peers->previous ? &peers->previous->next : &living) = peers->next;
    if (peers->next)
        peers->next->previous = peers->previous;
}

static inline Peers *bring_forward(Peers *peers)
{
    if (peers && peers != living) {
        unlist(peers);
        enlist(peers);
    }
    return peers;
}

static Peers *peers_make(int size)
{
    Peers *peers = allocate(1, sizeof(Peers) + (size_t)size * sizeof(int));
    peers->size = size;
    peers->holders = 1;
    peers->comm = MPI_COMM_NULL;
    peers->window = MPI_WIN_NULL;
    peers->file = MPI_FILE_NULL;
    enlist(peers);
    return peers;
}

static Peers *peers_copy(const Peers *parent)
{
    Peers *peers = peers_make(parent->size);
    peers->me = parent->me;
    peers->my_name = parent->my_name;
    peers->peer_offset = parent->peer_offset;
    peers->key = key_mix(parent->key, ~parent->operations);
    memcpy(peers->world_ranks, parent->world_ranks, (size_t)parent->size * sizeof(int));
    return peers;
}

static void flush_one(Peers *peers)
{
    for (int peer = 0; peer < peers->size && peers->to_everyone > 0; peer++)
        if (peer != peers->me)
            traffic_add(TRAFFIC_COLLECTIVE, peers->world_ranks[peer], peers->to_everyone);
    peers->to_everyone = 0;
}

void peers_release(Peers *peers)
{
    if (--peers->holders > 0)
        return;
    flush_one(peers);
    unlist(peers);
    free(peers);
}

static int peers_delete(Peers *peers)
{
    ledger_lock();
    peers->comm = MPI_COMM_NULL;
    peers->window = MPI_WIN_NULL;
    peers_release(peers);
    ledger_unlock();
    return MPI_SUCCESS;
}

static int on_comm_copy(MPI_Comm comm, int keyval, void *extra, void *parent, void *copy, int *flag)
{
    (void)comm, (void)keyval, (void)extra;
    ledger_lock();
    *(Peers **)copy = latest_duplicate = peers_copy(parent);
    ledger_unlock();
    *flag = 1;
    return MPI_SUCCESS;
}

static int on_comm_delete(MPI_Comm comm, int keyval, void *peers, void *extra)
{
    (void)comm, (void)keyval, (void)extra;
    return peers_delete(peers);
}

static int on_window_delete(MPI_Win window, int keyval, void *peers, void *extra)
{
    (void)window, (void)keyval, (void)extra;
    return peers_delete(peers);
}

void peers_start(void)
{
    answered(PMPI_Comm_create_keyval(on_comm_copy, on_comm_delete, &comm_keyval, NULL));
    answered(PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_window_delete, &window_keyval, NULL));
    peers_of_comm(MPI_COMM_WORLD);
}

Label peers_key_text(uint64_t key)
{
    return label("%llx", (unsigned long long)key);
}

json_t *peers_describe(void)
{
    // Key 0 is for MPI_Finalize, which all ranks must enter.
    json_t *counts = json_pack("{si}", "0", 0);
    for (const Peers *peers = living; peers; peers = peers->next)
        put_count(counts, peers_key_text(peers->key).text, (int64_t)peers->operations);
    return counts;
}

void peers_flush(void)
{
    for (Peers *peers = living; peers; peers = peers->next)
        flush_one(peers);
}

// One side of a communicator.
typedef struct {
    int size, *world_ranks;
    uint64_t key; // made of those
} Members;

static bool translate(MPI_Group group, Members *members)
{
    MPI_Group world;
    if (!answered(PMPI_Group_size(group, &members->size)) ||
        !answered(PMPI_Comm_group(MPI_COMM_WORLD, &world)))
        return false;
    members->world_ranks = allocate(2 * (size_t)members->size, sizeof(int));
    int *own_ranks = members->world_ranks + members->size;
    for (int member = 0; member < members->size; member++)
        own_ranks[member] = member;
    bool known = answered(
        PMPI_Group_translate_ranks(group, members->size, own_ranks, world, members->world_ranks));
    for (int member = 0; member < members->size; member++)
        members->key = key_mix(members->key, (uint64_t)members->world_ranks[member]);
    return answered(PMPI_Group_free(&world)) && known;
}

// The caller frees the world ranks, also after a failure.
static bool list_members(MPI_Comm comm, bool remote, Members *members)
{
    MPI_Group group;
    if (!answered((remote ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group)))
        return false;
    bool known = translate(group, members);
    return answered(PMPI_Group_free(&group)) && known;
}

static Peers *describe(MPI_Comm comm)
{
    enum { OTHER_SIDE = 1 << 30 };
    int inter, rank;
    Members others = {0}, own = {0};
    Peers *peers = NULL;
    if (comm_keyval != MPI_KEYVAL_INVALID && answered(PMPI_Comm_test_inter(comm, &inter)) &&
        answered(PMPI_Comm_rank(comm, &rank)) && list_members(comm, inter, &others) &&
        (!inter || list_members(comm, false, &own))) {
        peers = peers_make(others.size);
        memcpy(peers->world_ranks, others.world_ranks, (size_t)others.size * sizeof(int));
        peers->comm = comm;
        peers->key = others.key + own.key;
        peers->my_name = rank;
        peers->me = inter ? -1 : rank;
        if (inter)
            *(own.key > others.key ? &peers->my_name : &peers->peer_offset) += OTHER_SIDE;
    }
    free(others.world_ranks);
    free(own.world_ranks);
    if (!peers || answered(PMPI_Comm_set_attr(comm, comm_keyval, peers)))
        return peers;
    peers_release(peers);
    return NULL;
}

// Communicators with the same members and no known parent differ in the order of their first use.
static Peers *describe_orphan(MPI_Comm comm)
{
    static json_t *counts;
    Peers *peers = describe(comm);
    if (!peers)
        return NULL;
    Label members = peers_key_text(peers->key);
    counts = counts ? counts : json_object();
    add_count(counts, members.text, 1);
    peers->key = key_mix(key_mix(peers->key, 0), (uint64_t)get_count(counts, members.text));
    return peers;
}

void peers_adopt_comm(const Peers *parent, MPI_Comm comm)
{
    Peers *peers = describe(comm);
    if (peers)
        peers->key = key_mix(key_mix(peers->key, parent->key), parent->operations);
}

void peers_expect_duplicate(void)
{
    latest_duplicate = NULL;
}

void peers_adopt_duplicate(MPI_Comm comm)
{
    if (latest_duplicate)
        latest_duplicate->comm = comm;
}

Peers *peers_of_known_comm(MPI_Comm comm)
{
    Peers *peers = comm == MPI_COMM_NULL ? NULL : living;
    while (peers && peers->comm != comm)
        peers = peers->next;
    return bring_forward(peers);
}

Peers *peers_of_comm(MPI_Comm comm)
{
    int found;
    if (living && living->comm == comm && comm != MPI_COMM_NULL)
        return living;
    Peers *peers = peers_of_known_comm(comm);
    if (peers || comm == MPI_COMM_NULL || comm_keyval == MPI_KEYVAL_INVALID ||
        !answered(PMPI_Comm_get_attr(comm, comm_keyval, (void *)&peers, &found)))
        return peers;
    if (!found)
        return describe_orphan(comm);
    peers->comm = comm;
    return peers;
}

Peers *peers_of_window(MPI_Win window)
{
    Peers *peers = window == MPI_WIN_NULL ? NULL : living;
    while (peers && peers->window != window)
        peers = peers->next;
    return bring_forward(peers);
}

// The attribute is there to tell when the window is freed.
void peers_adopt_window(const Peers *parent, MPI_Win window)
{
    Peers *peers = peers_copy(parent);
    peers->window = window;
    if (window_keyval == MPI_KEYVAL_INVALID ||
        !answered(PMPI_Win_set_attr(window, window_keyval, peers)))
        peers_release(peers);
}

Peers *peers_of_file(MPI_File file)
{
    Peers *peers = file == MPI_FILE_NULL ? NULL : living;
    while (peers && peers->file != file)
        peers = peers->next;
    return bring_forward(peers);
}

void peers_adopt_file(const Peers *parent, MPI_File file)
{
    peers_copy(parent)->file = file;
}

void peers_forget_file(MPI_File file)
{
    if (peers_of_file(file))
        peers_release(peers_of_file(file));
}
