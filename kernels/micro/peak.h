#ifndef KERNELS_MICRO_PEAK_H
#define KERNELS_MICRO_PEAK_H

// Float64 flops a second of this thread's widest multiply-adds on registers: the median of short
// bursts over about `seconds`. It is measured, since wide vectors can lower the clock.
double peak_rate(double seconds);

#endif
