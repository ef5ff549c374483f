#include "app/io/hdf5/names.h"

#include <stdlib.h>
#include <string.h>

#include "app/io/hdf5/attributes.h"
#include "app/io/hdf5/writers.h"
#include "app/io/hdf5_file.h"

Walk walk_to_place(Session *session)
{
    const char *name = session->place->name;
    Walk walk = {.object = session_keep(session, H5Oopen(session->file, "/", H5P_DEFAULT))};
    walk.parent = walk.object;
    walk.found = walk.object >= 0;
    for (const char *part = name; walk.found && *(part += strspn(part, "/"));) {
        char *link = text_format("%.*s", (int)strcspn(part, "/"), part);
        part += strlen(link);
        walk.length = (int)(part - name);
        session->cause[0] = '\0';
        hid_t next = session_keep(session, H5Oopen(walk.object, link, H5P_DEFAULT));
        walk.found = next >= 0;
        walk.broken = !walk.found && H5Lexists(walk.object, link, H5P_DEFAULT) > 0;
        if (walk.found) {
            walk.parent = walk.object;
            walk.object = next;
        }
        free(link);
    }
    return walk;
}

bool walk_refuse(const Session *session, Walk walk)
{
    if (!walk.broken)
        return session_cannot_read(session);
    return session_refuse(session, "cannot be reached: the link %.*s is broken; HDF5 says: %s",
                          walk.length, session->place->name, session->cause);
}

bool hdf5_recognises(const char *path)
{
    Session session;
    session_begin(&session, NULL, NULL);
#if H5_VERSION_GE(1, 12, 0)
    bool recognised = H5Fis_accessible(path, H5P_DEFAULT) > 0;
#else
    bool recognised = H5Fis_hdf5(path) > 0;
#endif
    session_close(&session);
    return recognised;
}

bool hdf5_holds(const MatrixFile *file)
{
    Session session;
    Walk walk = {0};
    session_begin(&session, file, NULL);
    if (session_open(&session, file->path, OPEN_TO_READ))
        walk = walk_to_place(&session);
    bool holds = walk.broken || (walk.found && (H5Iget_type(walk.object) == H5I_DATASET ||
                                                is_variable(walk.object) ||
                                                has_attribute(walk.object, "MATLAB_class")));
    session_close(&session);
    return holds;
}

typedef struct {
    Session *session;
    NameVisitor visit;
    void *context;
    int count;
    const char *prefix;      // the name of the link to another file that is being listed, and a /
    char variable[PATH_MAX]; // the outermost one that the listing has entered, and a /
    char broken[PATH_MAX];
} Listing;

// netCDF stores a dimension that has no coordinates as a dataset that is never written.
static bool is_bare_dimension(Session *session, hid_t dataset)
{
    static const char MARK[] = "This is a netCDF dimension but not";
    return has_attribute(dataset, "NAME") &&
           strncmp(attribute_text(session, dataset, "NAME").text, MARK, strlen(MARK)) == 0;
}

// A group's members follow it. MATLAB keeps the insides of cells and objects under names that
// start with #.
static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    Listing *listing = context;
    Session *session = listing->session;
    if (name[0] == '#')
        return 0;
    int kept = session->count;
    char *path = text_format("%s%s", listing->prefix, name);
    hid_t object = session_keep(session, H5Oopen(group, name, H5P_DEFAULT));
    bool inside =
        listing->variable[0] && strncmp(path, listing->variable, strlen(listing->variable)) == 0;
    if (object < 0) {
        snprintf(listing->broken, sizeof listing->broken, "%s", path);
    } else if (is_variable(object) || (H5Iget_type(object) == H5I_DATASET && !inside &&
                                       !is_bare_dimension(session, object))) {
        listing->count++;
        listing->visit(path, listing->context);
        if (!inside)
            snprintf(listing->variable, sizeof listing->variable, "%s/", path);
    } else if (link->type == H5L_TYPE_EXTERNAL && H5Iget_type(object) == H5I_GROUP &&
               !listing->prefix[0]) {
        // Files can link to each other in a circle, so the listing follows one such link.
        char *prefix = text_format("%s/", path);
        listing->prefix = prefix;
        H5Lvisit(object, H5_INDEX_NAME, H5_ITER_INC, visit_link, listing);
        listing->prefix = "";
        free(prefix);
    }
    free(path);
    session_release(session, kept);
    session->cause[0] = '\0';
    return 0;
}

bool hdf5_list(const MatrixFile *file, NameVisitor visit, void *context, Status *status)
{
    Session session;
    Listing listing = {.session = &session, .visit = visit, .context = context, .prefix = ""};
    session_begin(&session, file, status);
    if (!session_open(&session, file->path, OPEN_TO_READ) ||
        H5Lvisit(session.file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &listing) < 0)
        session_cannot_read(&session);
    // Opening it will tell the user why the file seems to hold nothing.
    if (listing.count == 0 && listing.broken[0])
        visit(listing.broken, context);
    session_close(&session);
    return status->code == 0;
}
