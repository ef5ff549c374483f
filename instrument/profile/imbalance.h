// Matches the ranks' meeting logs after the run. Each meeting is settled by the rank that its key
// picks, so no rank holds more than its share of them.
#ifndef INSTRUMENT_PROFILE_IMBALANCE_H
#define INSTRUMENT_PROFILE_IMBALANCE_H

#include "instrument/profile/exchange.h"

// Fills in the imbalance of regions and sites, and returns how long others waited for this rank in
// the region that is judged. Collective.
double imbalance_settle(const Exchange *exchange);

#endif
