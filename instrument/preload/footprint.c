#include "instrument/preload/footprint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/system_file.h"

enum { SLICES = 48 };

static double most_bytes[SLICES], slice_seconds = 0.05;
static size_t used;

void footprint_measure(double seconds_since_start)
{
    char text[128];
    if (!system_file_read("/proc/self/statm", text, sizeof text))
        return;
    for (; seconds_since_start >= SLICES * slice_seconds; slice_seconds *= 2) {
        for (size_t slice = 0; slice < SLICES; slice++)
            most_bytes[slice] =
                slice < SLICES / 2 ? fmax(most_bytes[2 * slice], most_bytes[2 * slice + 1]) : 0;
    }
    used = (size_t)(seconds_since_start / slice_seconds) + 1;
    double pages = strtod(text + strcspn(text, " "), NULL);
    most_bytes[used - 1] = fmax(most_bytes[used - 1], pages * (double)sysconf(_SC_PAGESIZE));
}

void footprint_describe(json_t *rank)
{
    json_t *memory = member_object(rank, "memory"), *bytes = member_array(memory, "bytes");
    put_figure(memory, "slice_seconds", slice_seconds);
    for (size_t slice = 0; slice < used; slice++)
        json_array_append_new(bytes, most_bytes[slice] > 0
                                         ? json_integer((json_int_t)most_bytes[slice])
                                         : json_null());
}
