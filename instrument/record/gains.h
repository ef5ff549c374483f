// What the drop-in gained a program, from its report of one run that it left alone and one in which
// it took calls. The result is a record of the format "gridmul-gains", which is drawn but not
// stored.
#ifndef INSTRUMENT_RECORD_GAINS_H
#define INSTRUMENT_RECORD_GAINS_H

#include <jansson.h>

// The report with fewer handled calls is the baseline. A routine has lost if it takes over
// `threshold` percent longer.
json_t *gains_between(const json_t *first, const json_t *second, double threshold);

#endif
