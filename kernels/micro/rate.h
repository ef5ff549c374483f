#ifndef KERNELS_MICRO_RATE_H
#define KERNELS_MICRO_RATE_H

// Flops a second of one thread's float64 kernel on data in cache: the median of short bursts over
// about `seconds`. NaN when there is no memory to try it in.
double kernel_rate(double seconds);

#endif
