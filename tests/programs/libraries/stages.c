#include "tests/programs/libraries/stages.h"

#include <mpi.h>
#include <poll.h>
#include <stddef.h>

static void spin(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static void (*volatile method)(double seconds) = spin;

void stage_jump(double seconds)
{
    method(seconds);
}

#if defined(__x86_64__)
void untabled_kernel(void);
__asm__(".text\n"
        ".type untabled_kernel, @function\n"
        "untabled_kernel: .cfi_startproc\n"
        "    push %rbp\n"
        "    sub $30000, %rsp\n"
        "    mov $1000000, %ebp\n"
        "1:  dec %ebp\n"
        "    jnz 1b\n"
        "    add $30000, %rsp\n"
        "    pop %rbp\n"
        "    ret\n"
        ".cfi_endproc\n");
#else
static void untabled_kernel(void)
{
    spin(1e-3);
}
#endif

void stage_kernel(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        untabled_kernel();
}

void stage_large_frame(double seconds)
{
    volatile double scratch[1 << 17];
    scratch[0] = seconds;
    stage_jump(scratch[0]);
    scratch[0] = 0;
}

void stage_sleep(double seconds)
{
    poll(NULL, 0, (int)(1000 * seconds));
}

void stage_exchange(double seconds)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank > 0)
        stage_sleep(seconds);
    MPI_Barrier(MPI_COMM_WORLD);
}
