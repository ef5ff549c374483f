// The context that serves a BLACS grid.
//
// All grids on the same ranks, in the same order, share a context, and so one communicator, unless
// MPI lets several threads call at once. Freeing a grid only counts it off: BLACS frees grids in
// any order, and MPI may run the callback at any later time, so it must not wait for anything.
#ifndef COMM_SCALAPACK_CORE_GRIDS_H
#define COMM_SCALAPACK_CORE_GRIDS_H

#include "comm/scalapack/request.h"

// Collective over the grid, if it is new. Sets the context up for the grid and gives the request's
// matrices their dealing; or returns NULL on every rank, with the reason.
gridmul_context *grid_context(Request *request, const char **reason);

#endif
