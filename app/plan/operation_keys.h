// The keys that an operation has no use for.
#ifndef APP_PLAN_OPERATION_KEYS_H
#define APP_PLAN_OPERATION_KEYS_H

#include "app/config/options.h"

// Refuses those that ask for another result, and warns of those that only tune gemm.
bool operation_check_keys(const Config *config, json_t *warnings, Status *status);
// Refuses what would leave a complex result unsymmetric, or not Hermitian. The type must be
// settled.
bool operation_check_symmetry(const Config *config, Status *status);

#endif
