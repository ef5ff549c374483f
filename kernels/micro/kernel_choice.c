#include "kernels/micro/kernel_choice.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "kernels/micro/blis_library.h"
#include "kernels/micro/families.h"

static int id_of(const char *name)
{
    for (int id = 0; blis_arch_name(id); id++)
        if (strcasecmp(blis_arch_name(id), name) == 0)
            return id;
    return -1;
}

static bool can_run(const Family *kernel, unsigned usable)
{
    return kernel && blis_arch_is_built(kernel->name) && (kernel->needs & ~usable) == 0;
}

static int best_id(int own_id, unsigned usable)
{
    const Family *own = family_named(blis_arch_name(own_id));
    if (own_id >= 0 && !own)
        return own_id;
    for (const Family *kernel = FAMILIES; kernel->name; kernel++)
        if (can_run(kernel, usable))
            return can_run(own, usable) && own->typical_rate >= kernel->typical_rate
                       ? own_id
                       : id_of(kernel->name);
    return own_id;
}

KernelChoice kernel_choose(int own_id, const char *request, unsigned usable)
{
    KernelChoice choice = {.id = best_id(own_id, usable), .own = blis_arch_name(own_id)};
    if (!request)
        return choice;
    // Before 2.0, BLIS reads a name as the number 0, so names are translated here.
    char *end;
    long number = strtol(request, &end, 10);
    int id = end > request && !*end && number >= 0 && number < 1000 ? (int)number : id_of(request);
    const char *name = blis_arch_name(id);
    choice.requested = name && (id == choice.id || can_run(family_named(name), usable));
    if (choice.requested)
        choice.id = id;
    else
        snprintf(choice.warning, sizeof choice.warning, "%s='%.40s' %s, so %s is used; unset it",
                 ARCH_VARIABLE, request,
                 name ? "names a kernel that this CPU or this BLIS cannot run"
                      : "names no kernel of this BLIS",
                 choice.id >= 0 ? blis_arch_name(choice.id) : "BLIS's own choice");
    return choice;
}

static KernelChoice chosen;

static void choose_and_start(void)
{
    chosen = kernel_choose(blis_own_choice(), getenv(ARCH_VARIABLE),
                           extensions_of(cpu_registers()).usable);
    chosen.name = blis_arch_name(blis_start(chosen.id));
    chosen.own = chosen.own ? chosen.own : chosen.name;
}

const KernelChoice *kernel_choice(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_and_start);
    return &chosen;
}
