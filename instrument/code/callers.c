#include "instrument/code/callers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/json.h"
#include "instrument/code/objects.h"
#include "instrument/code/symbols.h"

// Another tool's wrapper of the call, or a binding of it that was linked into the program.
static bool wraps(const char *function, const char *call)
{
    function += *function == 'P' || *function == 'p';
    if (strncasecmp(function, call, strlen(call)) != 0)
        return strncmp(function, "MPI::", strlen("MPI::")) == 0;
    const char *rest = function + strlen(call);
    return rest[strspn(rest, "_")] == '\0' || strncmp(rest, "_f08", strlen("_f08")) == 0;
}

static bool is_inside_scalapack(const json_t *frame, const json_t *caller)
{
    const char *name = file_name_of(get_text(frame, "object"));
    return (strstr(name, "scalapack") || strstr(name, "blacs")) &&
           text_is(caller, "object", get_text(frame, "object"));
}

// Returns whether the stack goes on in the program.
static bool add_frame(json_t *frames, json_t *frame, const char *call)
{
    const char *object = get_text(frame, "object");
    size_t count = json_array_size(frames);
    if (object_is_runtime(object) || (count == 0 && wraps(get_text(frame, "function"), call)))
        return count == 0 || strncmp(file_name_of(object), "libc.", strlen("libc.")) != 0;
    if (count > 1 && is_inside_scalapack(json_array_get(frames, count - 1), frame))
        json_array_remove(frames, count - 1);
    json_array_append(frames, frame);
    return !text_is(frame, "function", "MAIN__");
}

json_t *callers_of(const json_t *objects, const char *call, const char *addresses, size_t most)
{
    json_t *frames = json_array();
    uint64_t innermost = strtoull(addresses, NULL, 16);
    // One more than is kept, since it may replace the last.
    size_t wanted = most > 1 ? most + 1 : 1;
    bool goes_on = true;
    for (char *end; goes_on && json_array_size(frames) < wanted; addresses = end) {
        uint64_t address = strtoull(addresses, &end, 16);
        if (end == addresses)
            break;
        FOR_EACH (frame, symbols_inlined_frames(objects, address))
            goes_on = goes_on && add_frame(frames, frame, call);
    }
    if (json_array_size(frames) == 0)
        json_array_append(frames, symbols_frame(objects, innermost));
    while (json_array_size(frames) > most)
        json_array_remove(frames, most);
    return frames;
}
