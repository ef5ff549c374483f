#include "instrument/pmpi/peers.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/traffic.h"
#include "instrument/region.h"

static int comm_keyval = MPI_KEYVAL_INVALID, window_keyval = MPI_KEYVAL_INVALID;
static Peers *living, *latest;
static MPI_Comm latest_comm;

static Peers *peers_make(int size)
{
    Peers *peers = allocate(1, sizeof(Peers) + (size_t)size * sizeof(int));
    peers->size = size;
    peers->holders = 1;
    peers->file = MPI_FILE_NULL;
    peers->next = living;
    if (living)
        living->previous = peers;
    living = peers;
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
    latest = NULL;
    if (--peers->holders > 0)
        return;
    flush_one(peers);
    *(peers->previous ? &peers->previous->next : &living) = peers->next;
    if (peers->next)
        peers->next->previous = peers->previous;
    free(peers);
}

static int peers_delete(Peers *peers)
{
    ledger_lock();
    peers_release(peers);
    ledger_unlock();
    return MPI_SUCCESS;
}

static int on_comm_copy(MPI_Comm comm, int keyval, void *extra, void *parent, void *copy, int *flag)
{
    (void)comm, (void)keyval, (void)extra;
    ledger_lock();
    *(Peers **)copy = peers_copy(parent);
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
    PMPI_Comm_create_keyval(on_comm_copy, on_comm_delete, &comm_keyval, NULL);
    PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_window_delete, &window_keyval, NULL);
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

// Frees the group. Returns a key made of its members, whose world ranks go to `members` if it is
// set.
static uint64_t list_members(MPI_Group group, int *members)
{
    int size;
    uint64_t key = 0;
    MPI_Group world;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(group, &size);
    int *own_ranks = allocate(2 * (size_t)size, sizeof(int));
    members = members ? members : own_ranks + size;
    for (int member = 0; member < size; member++)
        own_ranks[member] = member;
    PMPI_Group_translate_ranks(group, size, own_ranks, world, members);
    for (int member = 0; member < size; member++)
        key = key_mix(key, (uint64_t)members[member]);
    free(own_ranks);
    PMPI_Group_free(&group);
    PMPI_Group_free(&world);
    return key;
}

static Peers *describe(MPI_Comm comm)
{
    enum { OTHER_SIDE = 1 << 30 };
    int inter, size;
    MPI_Group group;
    PMPI_Comm_test_inter(comm, &inter);
    (inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    PMPI_Group_size(group, &size);
    Peers *peers = peers_make(size);
    peers->key = list_members(group, peers->world_ranks);
    PMPI_Comm_rank(comm, &peers->my_name);
    peers->me = inter ? -1 : peers->my_name;
    if (inter) {
        PMPI_Comm_group(comm, &group);
        uint64_t own_side = list_members(group, NULL);
        *(own_side > peers->key ? &peers->my_name : &peers->peer_offset) += OTHER_SIDE;
        peers->key += own_side;
    }
    PMPI_Comm_set_attr(comm, comm_keyval, peers);
    return peers;
}

// Communicators with the same members and no known parent differ in the order of their first use.
static Peers *describe_orphan(MPI_Comm comm)
{
    static json_t *counts;
    Peers *peers = describe(comm);
    Label members = peers_key_text(peers->key);
    counts = counts ? counts : json_object();
    add_count(counts, members.text, 1);
    peers->key = key_mix(key_mix(peers->key, 0), (uint64_t)get_count(counts, members.text));
    return peers;
}

void peers_adopt_comm(const Peers *parent, MPI_Comm comm)
{
    Peers *peers = describe(comm);
    peers->key = key_mix(key_mix(peers->key, parent->key), parent->operations);
}

Peers *peers_of_comm(MPI_Comm comm)
{
    int found;
    if (comm == MPI_COMM_NULL)
        return NULL;
    if (latest && latest_comm == comm)
        return latest;
    PMPI_Comm_get_attr(comm, comm_keyval, (void *)&latest, &found);
    if (!found)
        latest = describe_orphan(comm);
    latest_comm = comm;
    return latest;
}

Peers *peers_of_window(MPI_Win window)
{
    int found = 0;
    Peers *peers;
    if (window != MPI_WIN_NULL)
        PMPI_Win_get_attr(window, window_keyval, (void *)&peers, &found);
    return found ? peers : NULL;
}

void peers_adopt_window(const Peers *parent, MPI_Win window)
{
    PMPI_Win_set_attr(window, window_keyval, peers_copy(parent));
}

Peers *peers_of_file(MPI_File file)
{
    Peers *peers = living;
    while (peers && peers->file != file)
        peers = peers->next;
    return peers;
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
