// What a benchmark's printed report and its page both say, so that they cannot disagree.
#ifndef INSTRUMENT_TEXT_BENCH_TEXT_H
#define INSTRUMENT_TEXT_BENCH_TEXT_H

#include <jansson.h>

// Why the fitted rates differ from the tables'.
#define FIT_METHOD "a line through median times of up to 4 MiB on huge pages, less the latency"

// Rows of PingPong, or else of the first operation that moved data. All are NULL if none did.
typedef struct {
    const char *name;
    const json_t *shortest; // the least message size, on the fewest ranks
    const json_t *peak;     // the highest rate
} BenchHeadline;

BenchHeadline bench_headline(const json_t *record);
// Of a benchmark that ran to its end.
const char *bench_outcome(const json_t *record);

#endif
