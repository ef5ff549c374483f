// The program that has loaded the drop-in: its ScaLAPACK, its BLACS and its MPI.
#ifndef COMM_SCALAPACK_HOST_H
#define COMM_SCALAPACK_HOST_H

#include "comm/scalapack/request.h"

typedef struct {
    void *scope; // of the first caller
    void (*gridinfo)(const int *context, int *rows, int *cols, int *row, int *col);
    void (*get)(const int *context, const int *what, int *value);
    bool has_our_mpi, has_wide_integers;
} Host;

typedef const char *(*Handler)(Request *request);

// `caller` is an address in the code that called, whose libraries may have been opened privately.
void *host_scope(const void *caller);
Host host_find(const void *caller);
// ScaLAPACK's own routine, by a name such as "pdgemm_". NULL when ScaLAPACK is linked statically.
void *host_routine(const Host *host, const char *symbol);
GridPlace host_place(const Host *host, int blacs_context);
// Sets the request's grid. False when this rank is not in it.
bool host_locate(const Host *host, Request *request);
// Opens the drop-in's other half.
Handler host_open_core(void);

#endif
