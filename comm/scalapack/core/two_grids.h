// p?gemr2d moves a matrix between two grids, each on some of a third one's ranks.
#ifndef COMM_SCALAPACK_CORE_TWO_GRIDS_H
#define COMM_SCALAPACK_CORE_TWO_GRIDS_H

#include "comm/ranks/world.h"
#include "comm/scalapack/request.h"

// Collective. Tells every rank both layouts, and who is where in their grids. The request's
// arguments then point to `grids`. False on every rank for a call that is invalid on any.
bool two_grids_agree(const World *world, Request *request, OtherGrid grids[2]);

#endif
