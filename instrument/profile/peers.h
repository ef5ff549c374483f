// What the profiler knows about a communicator, window or file.
#ifndef INSTRUMENT_PROFILE_PEERS_H
#define INSTRUMENT_PROFILE_PEERS_H

#include <jansson.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include "instrument/base/text.h"

typedef struct Peers {
    uint64_t key;             // the same on every member without any message
    uint64_t operations;      // collectives so far
    int size, me;             // me is -1 on an intercommunicator, whose peers are the other side
    int my_name, peer_offset; // ranks in message keys, which set the two sides of one apart
    MPI_Comm comm;            // one of these three is what this describes, once that is known
    MPI_Win window;
    MPI_File file;
    int64_t to_everyone; // bytes, added to the traffic by peers_flush
    int holders;         // its handle, and persistent requests that may outlive that
    struct Peers *next, *previous;
    int world_ranks[]; // MPI_UNDEFINED for a process outside the job
} Peers;

typedef enum { NEEDS_NOBODY, NEEDS_RECEIVER, NEEDS_SENDER, NEEDS_ALL } NeedKind;

// What must happen elsewhere for an operation to finish.
typedef struct {
    NeedKind kind;
    int rank, tag; // in the world; negative for a wildcard
    uint64_t key, operation;
} Dependency;

// Takes the outcome of a question that the profiler has put to MPI. A refusal goes in the profile.
bool answered(int outcome);

void peers_start(void);
Label peers_key_text(uint64_t key);
// The number of collectives that each communicator has begun here, by key.
json_t *peers_describe(void);
void peers_release(Peers *peers);
// Brings the traffic matrix up to date.
void peers_flush(void);
// Asks MPI, so the handle must have proved valid. NULL for MPI_COMM_NULL, or if MPI will not tell.
Peers *peers_of_comm(MPI_Comm comm);
// Any handle will do for this and those below, which give NULL for one that they do not know.
Peers *peers_of_known_comm(MPI_Comm comm);
void peers_adopt_comm(const Peers *parent, MPI_Comm comm);
// Before and after a call that makes a duplicate, which may not be ready for questions yet.
void peers_expect_duplicate(void);
void peers_adopt_duplicate(MPI_Comm comm);
Peers *peers_of_window(MPI_Win window);
void peers_adopt_window(const Peers *parent, MPI_Win window);
Peers *peers_of_file(MPI_File file);
void peers_adopt_file(const Peers *parent, MPI_File file);
void peers_forget_file(MPI_File file);

#endif
