// The first rank's calls, by shape. They are saved and printed when the process ends.
#ifndef COMM_PGEMM_TALLY_H
#define COMM_PGEMM_TALLY_H

#include "comm/pgemm/descriptors.h"

// Whether anyone has asked for them.
bool tally_is_wanted(void);
// `reason` says why the call was forwarded, and is NULL for one that was handled.
void tally_call(const Arguments *arguments, const char *reason, double seconds);

#endif
