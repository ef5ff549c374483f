#include "app/io/hdf5/writers.h"

#include <string.h>

#include "app/io/hdf5/attributes.h"

static const char OCTAVE_MARK[] = "OCTAVE_NEW_FORMAT";

bool is_variable(hid_t group)
{
    return H5Iget_type(group) == H5I_GROUP &&
           (has_attribute(group, OCTAVE_MARK) || has_attribute(group, "MATLAB_sparse") ||
            has_attribute(group, "MATLAB_object_decode"));
}

hid_t writer_contents(Session *session, hid_t object)
{
    return H5Iget_type(object) == H5I_GROUP && has_attribute(object, OCTAVE_MARK)
               ? session_keep(session, H5Oopen(object, "value", H5P_DEFAULT))
               : object;
}

// The nearest variable that is or holds `object`, or -1. The name that the user gave may be a
// link from elsewhere, so the library is asked where the object is stored.
static hid_t variable_around(Session *session, hid_t object)
{
    char path[PATH_MAX] = "";
    hobj_ref_t reference;
    if (is_variable(object))
        return object;
    hid_t file = session_keep(session, H5Iget_file_id(object));
    if (H5Rcreate(&reference, object, ".", H5R_OBJECT, -1) >= 0)
        H5Rget_name(file, H5R_OBJECT, &reference, path, sizeof path);
    for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
        *slash = '\0';
        hid_t group = session_keep(session, H5Oopen(file, path, H5P_DEFAULT));
        if (is_variable(group))
            return group;
    }
    return -1;
}

// JLD and JLD2 name themselves in the user block.
static bool is_from_julia(hid_t object)
{
    static const char *const HEADERS[] = {"HDF5-based Julia Data Format", "Julia data file (HDF5)"};
    char path[PATH_MAX], start[32] = "";
    FILE *file = H5Fget_name(object, path, sizeof path) > 0 ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool read = fread(start, sizeof start, 1, file) == 1;
    fclose(file);
    for (int i = 0; i < COUNT_OF(HEADERS) && read; i++)
        if (strncmp(start, HEADERS[i], strlen(HEADERS[i])) == 0)
            return true;
    return false;
}

static bool refuse_empty(const Session *session)
{
    return session_refuse(session, "is empty; give its sizes as matrix.m, n and k instead");
}

static bool refuse_sparse(const Session *session)
{
    return session_refuse(session, "is a sparse matrix, or part of one; save full() of it");
}

static bool check_matlab(Session *session, hid_t object)
{
    static const char *const NUMERIC[] = {"double", "single", "logical", "int8",  "uint8", "int16",
                                          "uint16", "int32",  "uint32",  "int64", "uint64"};
    Label class = attribute_text(session, object, "MATLAB_class");
    bool numeric = false;
    for (int i = 0; i < COUNT_OF(NUMERIC); i++)
        numeric |= strcmp(class.text, NUMERIC[i]) == 0;
    // An object is stored as an array of integers, which are its handle.
    if (!numeric || has_attribute(object, "MATLAB_object_decode"))
        return session_refuse(session,
                              "is a MATLAB object of class %s, not a matrix; save its numbers as "
                              "one, as with double(), table2array() or cell2mat()",
                              class.text);
    return !has_attribute(object, "MATLAB_empty") || refuse_empty(session);
}

// Octave stores text, the sizes of an empty matrix and the parts of a sparse one as numbers too.
static bool check_octave(Session *session, hid_t variable)
{
    Label type = dataset_text(session, variable, "type");
    if (strstr(type.text, "sparse"))
        return refuse_sparse(session);
    if (type.text[0] && !text_ends_with(type.text, "matrix"))
        return session_refuse(session,
                              "is an Octave %s, not a matrix; save its numbers as one, as with "
                              "double(), cell2mat() or [ ]",
                              type.text);
    return !has_attribute(variable, "OCTAVE_EMPTY_MATRIX") || refuse_empty(session);
}

bool writer_check(Session *session, hid_t object, bool *by_columns)
{
    hid_t variable = variable_around(session, object);
    bool octave = variable >= 0 && has_attribute(variable, OCTAVE_MARK);
    bool matlab = has_attribute(object, "MATLAB_class");
    *by_columns = octave || matlab || is_from_julia(object);
    if (variable >= 0 && has_attribute(variable, "MATLAB_sparse"))
        return refuse_sparse(session);
    return octave ? check_octave(session, variable) : !matlab || check_matlab(session, object);
}

const char *writer_owning(Session *session, hid_t group)
{
    hid_t variable = variable_around(session, group);
    if (variable >= 0)
        return has_attribute(variable, OCTAVE_MARK) ? "Octave" : "MATLAB";
    return is_from_julia(group) ? "Julia" : NULL;
}
