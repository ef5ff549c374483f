// Finds functions in loaded objects. dlsym would replace the calling thread's dlerror message, and
// wait for a lock that dlopen holds while a plug-in's constructor runs. These do neither.
#ifndef INSTRUMENT_CODE_LINKER_H
#define INSTRUMENT_CODE_LINKER_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

typedef void (*AnyFunction)(void);

// The executable or a library, as the dynamic linker has mapped it.
typedef struct {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
} Image;

// NULL unless the image itself defines it.
AnyFunction image_function(Image image, const char *name);
// The text of the nth entry with that tag, such as DT_NEEDED, or NULL.
const char *image_text(Image image, int64_t tag, int nth);
// Visits each place where the dynamic linker keeps the address of something that the image uses.
void image_visit_slots(Image image, void (*visit)(const char *name, uintptr_t *slot, void *context),
                       void *context);

// The first library after the profiler that defines `name`, which must be one that was loaded with
// the program; or else an image that defines nothing. Async-signal-safe.
Image linker_next_image(const char *name);
// dlsym's answer for `library`, which is opened and kept, or for RTLD_NEXT if that is NULL. Another
// thread asks, and the answer is NULL if it takes too long. Both texts must be constants.
AnyFunction linker_ask(const char *library, const char *name);

#endif
