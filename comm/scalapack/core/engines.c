#include "comm/scalapack/core/engines.h"

#include <stdatomic.h>
#include <stdlib.h>

// The list only grows, at its end.
typedef struct Pooled {
    Engine engine;
    atomic_bool is_taken;
    struct Pooled *_Atomic next;
} Pooled;

static Pooled first;

Engine *engines_take(void)
{
    Pooled *pooled = &first;
    while (atomic_exchange(&pooled->is_taken, true)) {
        Pooled *added = pooled->next ? NULL : calloc(1, sizeof *added), *none = NULL;
        if (added && !atomic_compare_exchange_strong(&pooled->next, &none, added))
            free(added);
        if (!(pooled = pooled->next))
            return NULL;
    }
    return &pooled->engine;
}

void engines_give_back(Engine *engine)
{
    ((Pooled *)engine)->is_taken = false;
}

void engines_trim(int64_t bytes)
{
    for (Pooled *pooled = &first; pooled; pooled = pooled->next) {
        Engine *engine = &pooled->engine;
        if (atomic_exchange(&pooled->is_taken, true))
            continue;
        if (engine->touched + engine->populated[OPERAND_A] + engine->populated[OPERAND_B] > bytes)
            engine_release(engine);
        engines_give_back(engine);
    }
}
