// What the wrappers in calls.txt work out about a call: its size, its traffic, whom it needed.
#ifndef INSTRUMENT_PMPI_NOTES_H
#define INSTRUMENT_PMPI_NOTES_H

#include <stddef.h>

#include "instrument/pmpi/call.h"
#include "instrument/pmpi/pending.h"

// Some libraries leave out the standard's const.
#if defined(OPEN_MPI) || (defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000)
typedef int *PartitionList;
#else
typedef const int *PartitionList;
#endif

// sizes.c
int64_t bytes_of(int64_t count, MPI_Datatype type);
// 0 when `peer` is MPI_PROC_NULL.
int64_t bytes_to(int peer, int64_t count, MPI_Datatype type);
// 0 also for the receiving side of an intercommunicator, whose send arguments mean nothing.
int64_t bytes_from_leaf(int root, int64_t count, MPI_Datatype type);
int64_t bytes_received(const MPI_Status *status);
// These two return the total, and leave the amounts in `call`.
int64_t bytes_by_peer(MpiCall *call, MPI_Comm comm, Counts counts, MPI_Datatype type,
                      const MPI_Datatype *types);
int64_t bytes_scattered(MpiCall *call, MPI_Comm comm, Counts counts, MPI_Datatype type);
// The total is known only once the neighbours are, so this returns 0.
int64_t bytes_by_neighbour(MpiCall *call, Counts counts, MPI_Datatype type,
                           const MPI_Datatype *types);
int64_t bytes_for_peer(const MpiCall *call, int peer);
int rank_in(MPI_Comm comm);
bool is_root(MPI_Comm comm, int root);

// messages.c. `request` is NULL for a blocking call.
MPI_Status *call_status(MpiCall *call, MPI_Status *status);
void note_send(MpiCall *call, MPI_Comm comm, int peer, int tag, const MPI_Request *request);
void note_receive(MpiCall *call, MPI_Comm comm, const MPI_Status *status);
void note_receive_posted(MpiCall *call, MPI_Comm comm, int source, int tag,
                         const MPI_Request *request);
void note_exchange(MpiCall *call, MPI_Comm comm, int peer, int tag, const MPI_Status *status);
void note_exchange_posted(MpiCall *call, MPI_Comm comm, int peer, int tag, int source,
                          int source_tag, const MPI_Request *request);
void note_cancelled(MPI_Request request);
// `status` is NULL when the probe found nothing.
void note_probe(MpiCall *call, MPI_Comm comm, const MPI_Status *status, bool takes_message);
void note_persistent(MPI_Comm comm, bool sends, int peer, int tag, int64_t bytes,
                     const MPI_Request *request);
void note_started(MpiCall *call, int count, const MPI_Request *requests);
void forget_request(const MPI_Request *request);
// Returns the statuses to pass on, which are the profiler's own if the caller ignores them.
MPI_Status *watch_requests(MpiCall *call, int count, const MPI_Request *requests,
                           MPI_Status *statuses, int status_count);
// `indices` is NULL when the first `count` requests are the ones that finished.
void note_completed(MpiCall *call, int count, const int *indices, const MPI_Status *statuses);

// collectives.c
typedef enum { ALL_TO_ALL, ROOT_TO_ALL, ALL_TO_ROOT, TO_HIGHER, TO_NEIGHBOURS } Pattern;

void note_collective(MpiCall *call, MPI_Comm comm, Pattern pattern, int root,
                     const MPI_Request *request);
void note_persistent_collective(MpiCall *call, MPI_Comm comm, Pattern pattern, int root,
                                const MPI_Request *request);
void note_collective_started(Pending *pending, double when);
void note_file_opened(MpiCall *call, MPI_Comm comm, MPI_File file);
void note_file_collective(MpiCall *call, MPI_File file, const MPI_Request *request);
void note_file_request(const MpiCall *call, const MPI_Request *request);
void note_file_closed(MpiCall *call);
void note_new_comm(MpiCall *call, MPI_Comm parent, MPI_Comm comm);
// For a communicator whose makers are its members.
void note_joined(MpiCall *call, MPI_Comm comm);
void note_new_window(MpiCall *call, MPI_Comm comm, MPI_Win window);
void note_fence(MpiCall *call, MPI_Win window);
void note_remote_access(MPI_Win window, int peer, int64_t sent, int64_t fetched);

#endif
