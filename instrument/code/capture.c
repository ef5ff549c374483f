#include "instrument/code/capture.h"

#include <fcntl.h>
#include <stdlib.h>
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

Registers context_registers(const void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    return (Registers){(uintptr_t)machine->gregs[REG_RIP], (uintptr_t)machine->gregs[REG_RSP],
                       (uintptr_t)machine->gregs[REG_RBP], 0};
#elif defined(__aarch64__)
    return (Registers){machine->pc, machine->sp, machine->regs[29], machine->regs[30]};
#else
    (void)machine;
    return (Registers){0};
#endif
}

static void copy_stack(Capture *capture, Registers registers)
{
    capture->registers = registers;
    capture->words = memory_peek(capture->stack, registers.stack_pointer, sizeof capture->stack) /
                     sizeof *capture->stack;
}

void capture_take(Capture *capture, const void *context)
{
    copy_stack(capture, context_registers(context));
}

int capture_open_state(void)
{
    return open("/proc/thread-self/syscall", O_RDONLY | O_CLOEXEC);
}

// The file says "running", or else ends with the stack pointer and the address.
bool capture_blocked(Capture *capture, int state_file)
{
    char text[256] = "";
    syscall(SYS_pread64, state_file, text, sizeof text - 1, 0L);
    char *address = strrchr(text, ' ');
    char *stack = address ? memrchr(text, ' ', (size_t)(address - text)) : NULL;
    if (stack)
        copy_stack(capture,
                   (Registers){strtoull(address, NULL, 16), strtoull(stack, NULL, 16), 0, 0});
    return stack != NULL;
}
