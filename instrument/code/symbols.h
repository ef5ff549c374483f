// From addresses to source, through elfutils. A frame has `function`, `file`, `line` and `object`,
// each null when it is not known, and an `offset` in the object when neither function nor line is.
#ifndef INSTRUMENT_CODE_SYMBOLS_H
#define INSTRUMENT_CODE_SYMBOLS_H

#include <jansson.h>
#include <stdint.h>

// `objects` are those of the process that `address` is from. Results last until symbols_release.
// The function here is the one that was linked.
json_t *symbols_frame(const json_t *objects, uint64_t address);
// An array that has the functions inlined there too, innermost first.
json_t *symbols_inlined_frames(const json_t *objects, uint64_t address);
void symbols_release(void);

#endif
