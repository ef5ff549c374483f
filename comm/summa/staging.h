// Around a multiply: the copies of the matrices that its plan does not use in place.
#ifndef COMM_SUMMA_STAGING_H
#define COMM_SUMMA_STAGING_H

#include "comm/summa/account.h"
#include "comm/summa/placing.h"

typedef struct {
    Distributed of[OPERANDS]; // as the engine takes them
    char *for_moving;
} Staging;

// Local.
Staging staging_arrange(const Call *call, const Placing *placing, const World *world, Arena *arena);
// Collective. Moves A and B in, multiplies, and moves the result out. Returns the seconds of
// moving.
double staging_multiply(const Staging *staging, const Call *call, const Placing *placing,
                        Engine *engine, Account *account);

#endif
