#include "app/io/hdf5/dimensions.h"

#include "app/io/hdf5/attributes.h"

typedef struct {
    Session *session;
    Numbers ids; // of the dimension along each axis; none unless it is a netCDF variable
    hsize_t sizes[H5S_MAX_RANK], limits[H5S_MAX_RANK];
} Variable;

static Variable describe(Session *session, hid_t object)
{
    Variable variable = {
        session, attribute_numbers(session, object, "_Netcdf4Coordinates"), {0}, {0}};
    if (variable.ids.count <= 0 ||
        H5Sget_simple_extent_dims(session_keep(session, H5Dget_space(object)), variable.sizes,
                                  variable.limits) != variable.ids.count)
        variable.ids.count = 0;
    return variable;
}

static herr_t compare_with(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    const Variable *ours = context;
    Session *session = ours->session;
    if (link->type != H5L_TYPE_HARD)
        return 0;
    int kept = session->count;
    Variable other = describe(session, session_keep(session, H5Oopen(group, name, H5P_DEFAULT)));
    for (int axis = 0; axis < ours->ids.count; axis++)
        for (int theirs = 0; theirs < other.ids.count; theirs++)
            if (other.ids.values[theirs] == ours->ids.values[axis] &&
                other.sizes[theirs] > ours->sizes[axis])
                session_refuse(session,
                               "lacks entries: it ends at %llu along an unlimited dimension that "
                               "%.500s takes to %llu; write the rest",
                               (unsigned long long)ours->sizes[axis], name,
                               (unsigned long long)other.sizes[theirs]);
    session_release(session, kept);
    return 0;
}

bool dimensions_check(Session *session, hid_t dataset)
{
    Variable variable = describe(session, dataset);
    bool unlimited = false;
    for (int axis = 0; axis < variable.ids.count; axis++)
        unlimited |= variable.limits[axis] == H5S_UNLIMITED;
    if (unlimited)
        H5Lvisit(session_keep(session, H5Iget_file_id(dataset)), H5_INDEX_NAME, H5_ITER_INC,
                 compare_with, &variable);
    return session->status->code == 0;
}
