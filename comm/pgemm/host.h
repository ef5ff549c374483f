// The program that has loaded the drop-in: its ScaLAPACK, its BLACS and its MPI.
#ifndef COMM_PGEMM_HOST_H
#define COMM_PGEMM_HOST_H

#include "comm/pgemm/request.h"

typedef void (*Pgemm)(const char *, const char *, const int *, const int *, const int *,
                      const void *, void *, const int *, const int *, const int *, void *,
                      const int *, const int *, const int *, const void *, void *, const int *,
                      const int *, const int *);

typedef struct {
    Pgemm pgemm[4]; // by type; NULL when ScaLAPACK was linked statically
    void (*gridinfo)(const int *context, int *rows, int *cols, int *row, int *col);
    void (*get)(const int *context, const int *what, int *value);
    bool has_our_mpi;
} Host;

typedef const char *(*Handler)(const Request *request);

// `caller` is an address in the code that called, whose libraries may have been opened privately.
Host host_find(const void *caller);
// Sets the request's grid. False when this rank is not in it.
bool host_locate(const Host *host, Request *request);
// Opens the drop-in's other half.
Handler host_open_core(Status *status);

#endif
