#include "instrument/tally/opened.h"

#include <string.h>

#include "instrument/code/linker.h"

static Image image_of(const struct link_map *object)
{
    return (Image){object->l_addr, object->l_ld};
}

static bool is_linked_to(const struct link_map *library)
{
    const char *soname = image_text(image_of(library), DT_SONAME, 0), *needed;
    const char *name = soname ? soname : basename(library->l_name);
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        for (int nth = 0; (needed = image_text(image_of(object), DT_NEEDED, nth)); nth++)
            if (strcmp(soname ? needed : basename(needed), name) == 0)
                return true;
    return false;
}

// The first object is the program itself, and the drop-in has pdgemm too.
Presence scalapack_presence(void)
{
    Presence presence = SCALAPACK_ABSENT;
    for (const struct link_map *object = _r_debug.r_map->l_next; object; object = object->l_next)
        if (object->l_ld != _DYNAMIC && image_function(image_of(object), "pdgemm_")) {
            if (is_linked_to(object))
                return SCALAPACK_LINKED;
            presence = SCALAPACK_OPENED_BY_NAME;
        }
    return presence;
}
