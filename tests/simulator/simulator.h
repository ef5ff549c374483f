// Ranks are coroutines on one core. Each has a clock, which advances by the CPU time of its own
// code and by modelled messages.
#ifndef TESTS_SIMULATOR_SIMULATOR_H
#define TESTS_SIMULATOR_SIMULATOR_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// MPI and OpenMP fix the parameters of their functions, and the simulator has no use for many.
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { MOST_RANKS = 1 << 13 };

typedef struct Task { // a rank's program, one of its other threads, or a nonblocking collective
    void *stack_pointer, *stack;
    double clock, spin_start;
    uint64_t wake_number; // only the latest wake-up counts
    struct Team *team;
    int rank, thread, failed_polls;
    bool dozing, ended;
    void (*body)(void *);
    void *argument;
} Task;

typedef struct Message Message;
typedef struct Request {
    bool done, abandoned;
    double done_at, copy_seconds;
    Task *waiter;
    Message *message;
    struct Request *next;
    void *buffer;
    int rank, source, tag, count;
    MPI_Datatype type;
    uint64_t context;
} Request;

struct Message {
    int from, to, source, tag; // `source` counts within the communicator
    uint64_t context;
    size_t bytes, sent;
    bool arrived;
    Request *send, *receive;
    Message *next;
    char data[];
};

typedef struct {
    uint64_t context;
    int size, me, *ranks, sequence;
    void *attributes[8];
} Comm;

typedef struct {
    double computing, messages, bytes;
} Account;

extern Task *self;
extern int ranks, ranks_per_node;
extern Account accounts[MOST_RANKS];
extern double link_rate, link_latency;
extern double now; // the time of the event that is being handled

// engine.c. Every entry from the program starts with PAUSED, so that the simulator's own time is
// not charged.
int pause_clock(void);
void resume_clock(int *outermost);
#define PAUSED __attribute__((cleanup(resume_clock), unused)) int outermost = pause_clock()
void synchronize(void);
void poll_begins(void), poll_failed(void);
Task *spawn(void (*body)(void *), void *argument);
void complete(Request *request, double time);
void await(Request *request);
uint64_t schedule(double time, void (*happen)(void *subject, uint64_t number), void *subject);
void stop_spinning(void);
// Wakes a rank that dozes in a polling loop.
void tell(int rank, double time);

// network.c
void report_deadlock(void);
Request *send_message(Message *message);
void post_receive(Request *request);
Message *probe(uint64_t context, int source, int tag);
void charge_copy(size_t bytes);

// loader.c. Returns the rank's own `main`.
void *load_rank(const char *folder, int rank);

// communicators.c
int handle_new(void *object);
bool is_ours(int handle);
void *object_of(int handle);
void *handle_free(int *handle, int null);
void *copy_of(const void *data, size_t bytes);
Comm *comm_of(MPI_Comm comm);
MPI_Comm comm_new(Comm comm);

// messages.c
Request *start_send(const Comm *comm, const void *buffer, int count, MPI_Datatype type, int to,
                    int tag);
Request *start_receive(const Comm *comm, void *buffer, int count, MPI_Datatype type, int from,
                       int tag);
void finish(Request *request, MPI_Status *status);
MPI_Request handle_of(Request *request);

// datatypes.c
size_t type_size(MPI_Datatype type), type_extent(MPI_Datatype type);
void convert(void *packed, size_t bytes, void *buffer, int count, MPI_Datatype type, bool packs);
void combine(MPI_Op op, const void *from, void *into, int count, MPI_Datatype type);

// Defines an MPI function under both of its names, and under a third that no profiler takes over.
#define DEFINE(name, ...)                                                                          \
    int PMPI_##name(__VA_ARGS__) __attribute__((alias("MPI_" #name)));                             \
    int MPI_simulated_##name(__VA_ARGS__) __attribute__((alias("MPI_" #name)));                    \
    int MPI_##name(__VA_ARGS__)

#endif
