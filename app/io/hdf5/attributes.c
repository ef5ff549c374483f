#include "app/io/hdf5/attributes.h"

bool has_attribute(hid_t object, const char *name)
{
    return H5Aexists(object, name) > 0;
}

Numbers attribute_numbers(Session *session, hid_t object, const char *name)
{
    Numbers numbers = {0};
    if (!has_attribute(object, name))
        return numbers;
    hid_t attribute = session_keep(session, H5Aopen(object, name, H5P_DEFAULT));
    hssize_t count = H5Sget_simple_extent_npoints(session_keep(session, H5Aget_space(attribute)));
    bool read = count > 0 && count <= MOST_ATTRIBUTE_NUMBERS &&
                H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.values) >= 0;
    numbers.count = read ? (int)count : -1;
    numbers.are_floats = H5Tget_class(session_keep(session, H5Aget_type(attribute))) == H5T_FLOAT;
    return numbers;
}

static herr_t read_dataset(hid_t dataset, hid_t type, void *to)
{
    return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to);
}

static Label read_text(Session *session, hid_t holder, hid_t type, hid_t space,
                       herr_t (*read)(hid_t, hid_t, void *))
{
    Label text = {""};
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1)
        return text;
    // The library converts neither between character sets, nor between fixed and variable lengths.
    hid_t wanted = session_keep(session, H5Tcopy(type));
    if (H5Tis_variable_str(type) > 0) {
        char *stored = NULL;
        if (read(holder, wanted, &stored) >= 0 && stored)
            text = label("%s", stored);
        H5free_memory(stored);
    } else {
        H5Tset_size(wanted, sizeof text.text - 1);
        H5Tset_strpad(wanted, H5T_STR_NULLTERM);
        read(holder, wanted, text.text);
    }
    return text;
}

Label attribute_text(Session *session, hid_t object, const char *name)
{
    hid_t attribute = session_keep(session, H5Aopen(object, name, H5P_DEFAULT));
    return read_text(session, attribute, session_keep(session, H5Aget_type(attribute)),
                     session_keep(session, H5Aget_space(attribute)), H5Aread);
}

Label dataset_text(Session *session, hid_t group, const char *name)
{
    hid_t dataset = session_keep(session, H5Dopen2(group, name, H5P_DEFAULT));
    return read_text(session, dataset, session_keep(session, H5Dget_type(dataset)),
                     session_keep(session, H5Dget_space(dataset)), read_dataset);
}
