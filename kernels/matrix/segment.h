// A file in /dev/shm that one rank makes and the others on its node map. MPI's shared windows are
// not used, because freeing one waits for every rank and each takes a communicator.
#ifndef KERNELS_MATRIX_SEGMENT_H
#define KERNELS_MATRIX_SEGMENT_H

#include <stdbool.h>
#include <stdint.h>

// Left free in /dev/shm for MPI's own use.
enum { SHARED_MEMORY_MARGIN = 4 << 20 };

typedef struct {
    int64_t id; // 0 for no segment
    int64_t bytes;
    char *data;
} Segment;

// A positive number that no other call returns, in any process.
int64_t unique_id(void);
// It has no pages until they are populated. Its id is 0 when it cannot be had. Even then, the
// thread must call segment_remove_name before it makes another.
Segment segment_create(int64_t bytes);
// The same for another rank's segment, until that rank has removed its name.
Segment segment_map(int64_t id, int64_t bytes);
// Removes from /dev/shm the name of the segment that this thread made last, if it is still there.
void segment_remove_name(void);
// The memory is freed once the last rank has unmapped it.
void segment_unmap(Segment *segment);

// Maps pages, of which `new_bytes` do not exist yet. False when /dev/shm has no room for them: a
// first touch would then be a SIGBUS.
bool segment_populate(char *memory, int64_t bytes, int64_t new_bytes);
// The NUMA domain that the calling thread runs in.
int memory_domain_here(void);
// A set of NUMA domains, with a bit for each.
enum { MOST_DOMAINS = 1024 };
typedef struct {
    uint64_t bits[MOST_DOMAINS / 64];
} Domains;
// Pages of this memory that do not exist yet will go to these domains in turn, if the system
// allows.
void segment_spread(char *memory, int64_t bytes, const Domains *domains);
// Frees the pages at once, for every rank that maps them.
void segment_empty(const Segment *segment);

#endif
