// Linked into gridmul with --wrap, to make it fail on demand. FAULT is "KIND RANK ARGUMENT":
//   plant RANK VALUE    add VALUE, which may be nan, to one entry of the rank's result
//   plant-in-N RANK VALUE  the same in the Nth multiply only
//   spoil RANK VALUE    add VALUE to one entry of the rank's first local product, also in a solve
//   throttle RANK SECONDS  from then on, take three times as long for each product
//   slow RANK SECONDS   work that much longer in each multiply
//   allocation RANK N   fail at the Nth place in the code that allocates
//   SIGNAL RANK PHASE   raise the signal with that number on entering the phase
//   unknown-blis 0 -    pretend that BLIS's internals are not known
#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "comm/summa/multiply.h"
#include "instrument/base/text.h"
#include "instrument/machine/launcher.h"
#include "instrument/region.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
#define WRAPS(name) __typeof__(name) __real_##name, __wrap_##name
WRAPS(summa_multiply);
WRAPS(product_run);
WRAPS(calloc);
WRAPS(realloc);
WRAPS(mmap64);
WRAPS(vasprintf);
WRAPS(region_enter);
WRAPS(microkernel_query);

static char kind[32], argument[32];

__attribute__((constructor)) static void read_fault(void)
{
    char rank[16] = "";
    if (getenv("FAULT"))
        sscanf(getenv("FAULT"), "%31s %15s %31s", kind, rank, argument);
    if (strtol(rank, NULL, 10) != launcher_rank())
        kind[0] = '\0';
}

void __wrap_summa_multiply(Engine *engine, Account *account, const Gemm *gemm)
{
    __real_summa_multiply(engine, account, gemm);
    View c = gemm->of[OPERAND_C].view;
    char *entry = view_at(c, c.rows / 2, c.cols / 3);
    static int multiplies;
    if (strcmp(kind, "plant") == 0 || strcmp(kind, label("plant-in-%d", ++multiplies).text) == 0)
        element_store(c.type, entry, element_load(c.type, entry) + strtod(argument, NULL));
    for (double end = clock_now() + strtod(argument, NULL);
         strcmp(kind, "slow") == 0 && clock_now() < end;)
        usleep(1000);
}

void __wrap_product_run(Product *product, Scalar alpha, Panel a, Panel b, Scalar beta, View c,
                        const Structure *structure)
{
    static double first;
    double begin = clock_now();
    __real_product_run(product, alpha, a, b, beta, c, structure);
    first = first > 0 ? first : begin;
    if (strcmp(kind, "spoil") == 0 && view_bytes(c) > 0) {
        char *entry = view_at(c, c.rows - 1, c.cols / 3);
        element_store(c.type, entry, element_load(c.type, entry) + strtod(argument, NULL));
        kind[0] = '\0';
    }
    if (strcmp(kind, "throttle") == 0 && begin - first >= strtod(argument, NULL))
        usleep((useconds_t)(2e6 * (clock_now() - begin)));
}

// A place is the allocating function together with its caller.
__attribute__((noinline)) static bool fails_here(void)
{
    static uint64_t seen[1024];
    static long places;
    void *frames[4] = {0};
    if (strcmp(kind, "allocation") != 0)
        return false;
    backtrace(frames, 4);
    uint64_t place = key_mix((uintptr_t)frames[2], (uintptr_t)frames[3]);
    for (long i = 0; i < places; i++)
        if (seen[i] == place)
            return false;
    seen[places] = place;
    if (++places != strtol(argument, NULL, 10))
        return false;
    dprintf(STDERR_FILENO, "fault injected\n");
    errno = ENOMEM;
    return true;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails_here() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return fails_here() ? NULL : __real_realloc(memory, size);
}

void *__wrap_mmap64(void *address, size_t length, int protection, int flags, int descriptor,
                    off64_t offset)
{
    return fails_here() ? MAP_FAILED
                        : __real_mmap64(address, length, protection, flags, descriptor, offset);
}

int __wrap_vasprintf(char **text, const char *format, va_list arguments)
{
    return fails_here() ? -1 : __real_vasprintf(text, format, arguments);
}

void __wrap_region_enter(const char *name)
{
    __real_region_enter(name);
    if (strtol(kind, NULL, 10) > 0 && strcmp(argument, name) == 0)
        raise((int)strtol(kind, NULL, 10));
}

bool __wrap_microkernel_query(ElementType type, Microkernel *kernel)
{
    return strcmp(kind, "unknown-blis") != 0 && __real_microkernel_query(type, kernel);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
