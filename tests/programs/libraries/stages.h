// A shared library whose functions each take `seconds`, in a way that is hard to attribute.
#ifndef TESTS_PROGRAMS_LIBRARIES_STAGES_H
#define TESTS_PROGRAMS_LIBRARIES_STAGES_H

// It jumps to a function without a name, as fftw_execute does.
void stage_jump(double seconds);
// Its kernel moves the stack pointer without telling the unwinding tables, as OpenBLAS's do.
void stage_kernel(double seconds);
// It has a megabyte on the stack, and calls stage_jump.
void stage_large_frame(double seconds);
// It sleeps, in a call that the profiler does not wrap.
void stage_sleep(double seconds);
// Rank 0 waits in MPI while the others sleep.
void stage_exchange(double seconds);

#endif
