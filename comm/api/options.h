// What gridmul_set and gridmul_set_rates change.
#ifndef COMM_API_OPTIONS_H
#define COMM_API_OPTIONS_H

#include "comm/api/gridmul.h"
#include "comm/plan/settings.h"
#include "instrument/base/status.h"

// Every rank must have the same, but for settings.threads. There is no padding, so that the bytes
// can be compared.
typedef struct {
    Settings settings;
    int64_t verify, memory, rank_memory, slabs;
    double flop_rate;
    gridmul_link within_node, between_nodes;
} Options;

Options options_default(void);
bool options_set(Options *options, const char *key, const char *value, Status *status);

#endif
