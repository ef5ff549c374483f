#include "app/job/kernel_choice.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/machine/cpu.h"
#include "kernels/micro/blis_library.h"
#include "kernels/micro/families.h"
#include "kernels/micro/microkernel.h"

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
    int id = end > request && !*end && number < 1000 ? (int)number : id_of(request);
    const char *name = blis_arch_name(id);
    if (name && (id == choice.id || can_run(family_named(name), usable)))
        choice.id = id;
    else
        snprintf(choice.warning, sizeof choice.warning, "%s='%.40s' %s, so %s is used; unset it",
                 ARCH_VARIABLE, request,
                 name ? "names a kernel that this CPU or this BLIS cannot run"
                      : "names no kernel of this BLIS",
                 choice.id >= 0 ? blis_arch_name(choice.id) : "BLIS's own choice");
    return choice;
}

static void set_arch_variable(const char *value)
{
    if (value[0])
        setenv(ARCH_VARIABLE, value, 1);
    else
        unsetenv(ARCH_VARIABLE);
}

static int blis_own_choice(void)
{
    // BLIS chooses once in a process, so a child has to ask.
    int outcome = 0;
    pid_t child = fork();
    if (child == 0) {
        set_arch_variable("");
        _exit(blis_settle());
    }
    return child > 0 && waitpid(child, &outcome, 0) == child && WIFEXITED(outcome)
               ? WEXITSTATUS(outcome)
               : -1;
}

static void blis_start(int id)
{
    char number[16], earlier[64];
    const char *setting = getenv(ARCH_VARIABLE);
    snprintf(earlier, sizeof earlier, "%s", setting ? setting : "");
    snprintf(number, sizeof number, "%d", id);
    set_arch_variable(id >= 0 ? number : "");
    blis_settle();
    // Child processes choose for themselves, perhaps on other CPUs.
    set_arch_variable(earlier);
}

KernelChoice kernel_start(void)
{
    KernelChoice choice = kernel_choose(blis_own_choice(), getenv(ARCH_VARIABLE),
                                        extensions_of(cpu_registers()).usable);
    blis_start(choice.id);
    return choice;
}

void kernel_describe(json_t *machine)
{
    Microkernel kernel;
    bool exists = microkernel_query(FLOAT64, &kernel);
    put_text(machine, "blis_kernel", blis_arch_in_use());
    put_text(machine, "own_kernel",
             exists && !kernel.blis.function ? kernel.own_set->instructions : NULL);
}
