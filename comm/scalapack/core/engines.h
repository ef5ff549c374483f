// The drop-in's workspaces. All grids share one, but calls that threads make at the same time each
// get their own. Nothing here waits, so no order of calls on different ranks can deadlock.
#ifndef COMM_SCALAPACK_CORE_ENGINES_H
#define COMM_SCALAPACK_CORE_ENGINES_H

#include "comm/summa/engine.h"

// For one call. NULL when there is no memory for another.
Engine *engines_take(void);
void engines_give_back(Engine *engine);
// Frees the memory of each that is idle and holds more than `bytes`.
void engines_trim(int64_t bytes);

#endif
