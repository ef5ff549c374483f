#include "instrument/pmpi/notes.h"

int64_t bytes_of(int64_t count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        answered(PMPI_Type_size_x(type, &size));
    return count * (int64_t)size;
}

int64_t bytes_to(int peer, int64_t count, MPI_Datatype type)
{
    return peer == MPI_PROC_NULL ? 0 : bytes_of(count, type);
}

int64_t bytes_from_leaf(int root, int64_t count, MPI_Datatype type)
{
    return root == MPI_ROOT ? 0 : bytes_to(root, count, type);
}

int64_t bytes_received(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    answered(PMPI_Get_elements_x(status, MPI_BYTE, &bytes));
    return bytes > 0 ? bytes : 0;
}

static bool is_inter(MPI_Comm comm)
{
    int inter = 0;
    answered(PMPI_Comm_test_inter(comm, &inter));
    return inter;
}

int rank_in(MPI_Comm comm)
{
    int rank = 0;
    answered(PMPI_Comm_rank(comm, &rank));
    return rank;
}

bool is_root(MPI_Comm comm, int root)
{
    return is_inter(comm) ? root == MPI_ROOT : root == rank_in(comm);
}

static int64_t count_for_peer(Counts counts, int peer)
{
    if (!counts.list)
        return counts.each;
    return counts.wide ? ((const MPI_Count *)counts.list)[peer] : ((const int *)counts.list)[peer];
}

int64_t bytes_for_peer(const MpiCall *call, int peer)
{
    const Amounts *amounts = &call->amounts;
    if (!amounts->given)
        return call->bytes;
    int64_t count = count_for_peer(amounts->counts, peer);
    return amounts->types ? bytes_of(count, amounts->types[peer]) : count * amounts->unit;
}

int64_t bytes_by_neighbour(MpiCall *call, Counts counts, MPI_Datatype type,
                           const MPI_Datatype *types)
{
    call->amounts = (Amounts){true, counts, types, bytes_of(1, type)};
    return 0;
}

static int64_t total_for_peers(MpiCall *call, int peers, Counts counts, MPI_Datatype type,
                               const MPI_Datatype *types)
{
    int64_t total = 0;
    call->amounts = (Amounts){true, counts, types, bytes_of(1, type)};
    for (int peer = 0; peer < peers; peer++)
        total += bytes_for_peer(call, peer);
    return total;
}

int64_t bytes_by_peer(MpiCall *call, MPI_Comm comm, Counts counts, MPI_Datatype type,
                      const MPI_Datatype *types)
{
    int peers = 0;
    answered((is_inter(comm) ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &peers));
    return total_for_peers(call, peers, counts, type, types);
}

int64_t bytes_scattered(MpiCall *call, MPI_Comm comm, Counts counts, MPI_Datatype type)
{
    int peers = 0;
    answered(PMPI_Comm_size(comm, &peers));
    int64_t total = total_for_peers(call, peers, counts, type, NULL);
    // On an intercommunicator the counts describe this side, and traffic goes to the other.
    if (is_inter(comm))
        call->amounts.given = false;
    return total;
}
