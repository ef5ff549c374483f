#include "instrument/code/capture.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static int own_memory = -1;

void capture_prepare(void)
{
    own_memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
}

size_t memory_peek(void *to, uintptr_t from, size_t bytes)
{
    long copied = syscall(SYS_pread64, own_memory, to, bytes, from);
    return copied > 0 ? (size_t)copied : 0;
}

uintptr_t context_address(const void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    return (uintptr_t)machine->gregs[REG_RIP];
#elif defined(__aarch64__)
    return (uintptr_t)machine->pc;
#else
    (void)machine;
    return 0;
#endif
}

void capture_take(Capture *capture, const void *context)
{
    enum { RED_ZONE = 128 };
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    static const int ORDER[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < sizeof ORDER / sizeof *ORDER; i++)
        capture->registers[i] = (uint64_t)machine->gregs[ORDER[i]];
    capture->stack_begin = (uintptr_t)machine->gregs[REG_RSP] - RED_ZONE;
#elif defined(__aarch64__)
    memcpy(capture->registers, machine->regs, sizeof machine->regs);
    capture->stack_begin = capture->registers[31] = machine->sp;
#else
    (void)machine;
#endif
    capture->address = context_address(context);
    capture->stack_bytes = memory_peek(capture->stack, capture->stack_begin, sizeof capture->stack);
}
