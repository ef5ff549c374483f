// Which MPI library this is, and which others can take its place.
#ifndef INSTRUMENT_MACHINE_MPI_LIBRARY_H
#define INSTRUMENT_MACHINE_MPI_LIBRARY_H

#include <jansson.h>
#include <stdbool.h>

// The first line of the MPI library's version text.
const char *mpi_library_name(void);

// The number in an MPI library's soname, or 0 for any other file. MPICH and its derivatives have
// 12 under several names, and Open MPI has had 40 since release 3.
int mpi_abi_of(const char *path);
// Whether it has the soname that gridmul was linked to.
bool mpi_is_ours(const char *path);
// NULL if gridmul works with the MPI library at `path`. Otherwise it says that `program` has
// another, and how to build for that one. The caller frees it.
char *mpi_mismatch(const char *program, const char *path);
// Adds the facts that every record's `machine` has. MPI need not be running.
void machine_describe(json_t *machine);

#endif
