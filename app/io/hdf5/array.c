#include "app/io/hdf5/array.h"

#include <strings.h>

#include "app/io/hdf5/dimensions.h"
#include "app/io/hdf5/names.h"
#include "app/io/hdf5/storage.h"
#include "app/io/hdf5/writers.h"

static Label member_name(hid_t compound, unsigned index)
{
    char *name = H5Tget_member_name(compound, index);
    Label copy = label("%s", name ? name : "");
    H5free_memory(name);
    return copy;
}

// HDF5 has no complex type, so each writer names the two parts in its own way.
static bool find_parts(hid_t stored, Label *real, Label *imaginary)
{
    static const char *const NAMES[][2] = {
        {"r", "i"}, {"re", "im"}, {"re_", "im_"}, {"real", "imag"}, {"real", "imaginary"}};
    for (unsigned first = 0; first < 2 && H5Tget_nmembers(stored) == 2; first++) {
        *real = member_name(stored, first);
        *imaginary = member_name(stored, 1 - first);
        for (int i = 0; i < COUNT_OF(NAMES); i++)
            if (strcasecmp(real->text, NAMES[i][0]) == 0 &&
                strcasecmp(imaginary->text, NAMES[i][1]) == 0)
                return true;
    }
    return false;
}

static bool take_type(Session *session, Array *array)
{
    Label real = {""}, imaginary = {""};
    hid_t stored = session_keep(session, H5Dget_type(array->dataset));
    bool is_complex = H5Tget_class(stored) == H5T_COMPOUND && find_parts(stored, &real, &imaginary);
    bool single = true;
    for (unsigned index = 0; index <= is_complex; index++) {
        hid_t part = is_complex ? session_keep(session, H5Tget_member_type(stored, index)) : stored;
        H5T_class_t kind = H5Tget_class(part);
        // h5py stores bool as an enumeration.
        if (kind != H5T_FLOAT && kind != H5T_INTEGER &&
            !(kind == H5T_ENUM && H5Tget_member_index(part, "TRUE") >= 0))
            return session_refuse(session,
                                  "holds text or records, or another type that is no number; save "
                                  "it as floats, or as pairs named r and i");
        single &= kind == H5T_FLOAT && H5Tget_size(part) <= 4;
    }
    if (!packing_read(session, array->dataset, &array->packing))
        return false;
    array->type = element_type(single && !array->packing.scales, is_complex);
    array->memory_type = session_element_type(session, array->type, real.text, imaginary.text);
    return true;
}

static bool take_shape(Session *session, Array *array)
{
    array->space = session_keep(session, H5Dget_space(array->dataset));
    array->dimensions = H5Sget_simple_extent_ndims(array->space);
    if (array->dimensions < 1 || array->dimensions > 2)
        return session_refuse(session, "has neither 1 nor 2 dimensions; reshape it");
    array->sizes[1] = 1;
    H5Sget_simple_extent_dims(array->space, array->sizes, NULL);
    return (array->sizes[0] <= (hsize_t)1 << 50 && array->sizes[1] <= (hsize_t)1 << 50) ||
           session_refuse(session, "has a size above 2^50; the file is damaged");
}

bool array_open(Session *session, Array *array, bool *by_columns)
{
    *array = (Array){0};
    if (!session_open(session, session->place->path, OPEN_TO_READ))
        return session_cannot_read(session);
    Walk walk = walk_to_place(session);
    if (!walk.found)
        return walk_refuse(session, walk);
    if ((array->dataset = writer_contents(session, walk.object)) < 0)
        return session_cannot_read(session);
    if (by_columns && !writer_check(session, array->dataset, by_columns))
        return false;
    if (H5Iget_type(array->dataset) != H5I_DATASET)
        return session_refuse(session, "is a group; name a dataset");
    return take_type(session, array) && take_shape(session, array) &&
           (!by_columns || dimensions_check(session, array->dataset)) &&
           storage_check(session, array->dataset, &array->lacking_filter);
}
