// What a user can ask of the engine, by the keys of these names in [grid] and [summa].
#ifndef COMM_SUMMA_SETTINGS_H
#define COMM_SUMMA_SETTINGS_H

#include <stdint.h>

// The value of a number or a choice that is left to gridmul.
enum { AUTO = -1 };
enum { OFF, ON };
enum { TRANSPORT_MPI, TRANSPORT_SHARED };
enum { KERNEL_PACKED, KERNEL_BLIS };

typedef struct {
    int64_t rows, cols, layers, block, kblock;
    int64_t panel, overlap, transport, kernel, strassen;
} Settings;

#endif
