#include "app/io/hdf5/storage.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "app/io/hdf5/attributes.h"

enum { DEEPEST_SOURCE = 16 };

typedef struct {
    Session *session;
    Label *lacking;
    int depth;
    const char *subject; // of a message: "" for the dataset itself, or else it names a source
    hid_t dataset, creation, space;
} Storage;

static bool check_dataset(Storage storage, hid_t dataset);

static H5D_fill_value_t fill_kind(const Storage *storage)
{
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
    H5Pfill_value_defined(storage->creation, &kind);
    H5Pget_fill_time(storage->creation, &time);
    return time == H5D_FILL_TIME_NEVER ? H5D_FILL_VALUE_UNDEFINED : kind;
}

static void note_lacking_filter(const Storage *storage)
{
    for (int index = 0; index < H5Pget_nfilters(storage->creation); index++) {
        char name[24] = "";
        H5Z_filter_t filter = H5Pget_filter2(storage->creation, (unsigned)index, NULL, &(size_t){0},
                                             NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            *storage->lacking = label("%d%s%s", filter, name[0] ? ", " : "", name);
    }
}

static bool has_every_chunk(const Storage *storage)
{
    hsize_t sizes[H5S_MAX_RANK], chunk[H5S_MAX_RANK], stored = 0;
    int dimensions = H5Sget_simple_extent_dims(storage->space, sizes, NULL);
    double needed = H5Pget_chunk(storage->creation, H5S_MAX_RANK, chunk) == dimensions;
    for (int axis = 0; axis < dimensions && needed > 0; axis++)
        needed *= ceil((double)sizes[axis] / (double)chunk[axis]);
    return H5Dget_num_chunks(storage->dataset, storage->space, &stored) >= 0 &&
           (double)stored >= needed;
}

// Leaving out the chunks that hold only the fill value is how HDF5 stores a sparse array.
static bool check_written(const Storage *storage)
{
    H5D_fill_value_t fill = fill_kind(storage);
    if (fill != H5D_FILL_VALUE_USER_DEFINED && H5Dget_storage_size(storage->dataset) == 0)
        return session_refuse(storage->session,
                              "%swas created but never written; write its entries, or create it "
                              "with a fill value",
                              storage->subject);
    return fill != H5D_FILL_VALUE_UNDEFINED || H5Pget_layout(storage->creation) != H5D_CHUNKED ||
           has_every_chunk(storage) ||
           session_refuse(storage->session,
                          "%shas chunks that were never written, and no fill value for them; "
                          "write all of its entries",
                          storage->subject);
}

static bool check_external_files(const Storage *storage)
{
    Session *session = storage->session;
    char prefix[PATH_MAX] = "";
    double left = (double)H5Sget_simple_extent_npoints(storage->space) *
                  (double)H5Tget_size(session_keep(session, H5Dget_type(storage->dataset)));
    H5Pget_efile_prefix(session_keep(session, H5Dget_access_plist(storage->dataset)), prefix,
                        sizeof prefix);
    for (int index = 0;
         index < H5Pget_external_count(storage->creation) && left > 0 && session->status->code == 0;
         index++) {
        char name[PATH_MAX] = "";
        off_t offset = 0;
        hsize_t size = 0;
        struct stat facts;
        H5Pget_external(storage->creation, (unsigned)index, sizeof name - 1, name, &offset, &size);
        char *path = name[0] == '/' || !prefix[0] ? text_format("%s", name)
                                                  : text_format("%s/%s", prefix, name);
        double bytes = fmin(left, (double)size);
        bool exists = stat(path, &facts) == 0;
        if (!exists || (double)facts.st_size < (double)offset + bytes)
            session_refuse(session, "%skeeps its entries in the external file %.1000s, which is %s",
                           storage->subject, path,
                           exists
                               ? "cut short"
                               : "missing; restore it, or set HDF5_EXTFILE_PREFIX to its folder");
        left -= bytes;
        free(path);
    }
    return session->status->code == 0;
}

// The count of entries of `selection` that lie within `space`. A selection may go on without limit.
static double selected_within(hid_t selection, hid_t space)
{
    hsize_t sizes[H5S_MAX_RANK], start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK],
        block[H5S_MAX_RANK], last[H5S_MAX_RANK];
    int dimensions = H5Sget_simple_extent_dims(space, sizes, NULL);
    if (H5Sget_select_type(selection) == H5S_SEL_ALL)
        return (double)H5Sget_simple_extent_npoints(space);
    if (H5Sget_simple_extent_ndims(selection) != dimensions)
        return 0;
    if (H5Sis_regular_hyperslab(selection) <= 0) {
        bool fits = H5Sget_select_bounds(selection, start, last) >= 0;
        for (int axis = 0; axis < dimensions && fits; axis++)
            fits = last[axis] < sizes[axis];
        return fits ? (double)H5Sget_select_npoints(selection) : 0;
    }
    double entries = H5Sget_regular_hyperslab(selection, start, stride, count, block) >= 0;
    for (int axis = 0; axis < dimensions && entries > 0; axis++) {
        double room = fmax(0, (double)sizes[axis] - (double)start[axis]);
        double step = count[axis] == 1 ? room + 1 : (double)stride[axis];
        double whole = floor(room / step), length = (double)block[axis];
        entries *=
            fmin((double)count[axis] * length, whole * length + fmin(length, room - whole * step));
    }
    return entries;
}

// In the name of a source, %b stands for the number of a block and %% for itself.
static bool expand_name(const char *pattern, long long block, char name[PATH_MAX])
{
    bool numbered = false;
    name[0] = '\0';
    for (const char *c = pattern; *c; c++) {
        bool escaped = *c == '%' && c[1];
        c += escaped;
        if (escaped && *c == 'b') {
            text_append(name, PATH_MAX, "%lld", block);
            numbered = true;
        } else {
            text_append(name, PATH_MAX, "%c", *c);
        }
    }
    return numbered;
}

static hid_t open_in(Session *session, const char *folder, int length, const char *name)
{
    char *path = text_format("%.*s/%s", length, folder, name);
    hid_t file = length > 0 ? session_open_other(session, path) : -1;
    free(path);
    return file;
}

// The library has no call that finds a source, so this searches as H5Pset_virtual documents.
static hid_t open_source_file(const Storage *storage, const char *name)
{
    Session *session = storage->session;
    char prefix[PATH_MAX] = "", own[PATH_MAX] = "", resolved[PATH_MAX];
    if (strcmp(name, ".") == 0)
        return session_keep(session, H5Iget_file_id(storage->dataset));
    hid_t file = name[0] == '/' ? session_open_other(session, name) : -1;
    name = name[0] == '/' ? strrchr(name, '/') + 1 : name;
    for (const char *list = getenv("HDF5_VDS_PREFIX"); file < 0 && list && *list;) {
        size_t length = strcspn(list, ":");
        file = open_in(session, list, (int)length, name);
        list += length + (list[length] == ':');
    }
    H5Pget_virtual_prefix(session_keep(session, H5Dget_access_plist(storage->dataset)), prefix,
                          sizeof prefix);
    H5Fget_name(storage->dataset, own, sizeof own);
    const char *behind_links = realpath(own, resolved) ? dirname(resolved) : "";
    const char *folders[] = {prefix, dirname(own), ".", behind_links};
    for (int i = 0; i < COUNT_OF(folders) && file < 0; i++)
        file = open_in(session, folders[i], (int)strlen(folders[i]), name);
    return file;
}

// The library copies a source's stored numbers, and leaves behind the attributes that unpack them.
static bool check_same_packing(const Storage *storage, hid_t source, const char *subject)
{
    static const char *const NAMES[] = {"scale_factor", "add_offset"};
    for (int i = 0; i < COUNT_OF(NAMES); i++) {
        Numbers theirs = attribute_numbers(storage->session, source, NAMES[i]);
        Numbers ours = attribute_numbers(storage->session, storage->dataset, NAMES[i]);
        if (theirs.count != 0 && (ours.count != theirs.count || ours.values[0] != theirs.values[0]))
            return session_refuse(storage->session,
                                  "%shas an attribute %s that it does not share; give the virtual "
                                  "dataset the same one, or unpack the source",
                                  subject, NAMES[i]);
    }
    return true;
}

// Returns the count of entries that the source supplies. With none, the status is set.
static double check_source(const Storage *storage, const char *path, const char *name,
                           hid_t selection, double least)
{
    Session *session = storage->session;
    int kept = session->count;
    double supplied = 0;
    Storage source = *storage;
    char *subject = text_format("is virtual, and its source %.1000s:%.500s ", path, name);
    hid_t file = open_source_file(storage, path), dataset = -1;
    source.subject = subject;
    source.depth++;
    if (file < 0)
        session_refuse(session,
                       "%sis in a file that is missing or cannot be opened; restore it, or set "
                       "HDF5_VDS_PREFIX to its folder",
                       subject);
    else if ((dataset = session_keep(session, H5Dopen2(file, name, H5P_DEFAULT))) < 0)
        session_refuse(session, "%sis missing from that file", subject);
    else if (source.depth > DEEPEST_SOURCE)
        session_refuse(session, "%sleads in a circle, or through over %d others", subject,
                       DEEPEST_SOURCE);
    else if (check_same_packing(storage, dataset, subject) && check_dataset(source, dataset) &&
             (supplied = selected_within(selection, session_keep(session, H5Dget_space(dataset)))) <
                 least)
        session_refuse(session, "%sis smaller than the part that it should supply", subject);
    free(subject);
    session_release(session, kept);
    return supplied;
}

// Returns the count of entries that the mapping covers.
static double check_mapping(const Storage *storage, size_t index)
{
    Session *session = storage->session;
    hid_t creation = storage->creation;
    char paths[PATH_MAX] = "", names[PATH_MAX] = "", path[PATH_MAX], name[PATH_MAX];
    H5Pget_virtual_filename(creation, index, paths, sizeof paths);
    H5Pget_virtual_dsetname(creation, index, names, sizeof names);
    hid_t selection = session_keep(session, H5Pget_virtual_srcspace(creation, index));
    double needed = selected_within(session_keep(session, H5Pget_virtual_vspace(creation, index)),
                                    storage->space);
    double supplied = 0;
    for (long long block = 0; (block == 0 || supplied < needed) && session->status->code == 0;
         block++) {
        bool numbered = expand_name(paths, block, path);
        numbered |= expand_name(names, block, name);
        supplied += check_source(storage, path, name, selection, numbered ? 1 : needed);
    }
    return needed;
}

static bool check_sources(const Storage *storage)
{
    Session *session = storage->session;
    size_t mappings = 0;
    double covered = 0;
    H5Pget_virtual_count(storage->creation, &mappings);
    for (size_t index = 0; index < mappings && session->status->code == 0; index++) {
        int kept = session->count;
        covered += check_mapping(storage, index);
        session_release(session, kept);
    }
    if (covered < (double)H5Sget_simple_extent_npoints(storage->space) &&
        fill_kind(storage) != H5D_FILL_VALUE_USER_DEFINED)
        session_refuse(session,
                       "%sis virtual, with entries that no source supplies; map them, or create it "
                       "with a fill value",
                       storage->subject);
    return session->status->code == 0;
}

static bool check_dataset(Storage storage, hid_t dataset)
{
    storage.dataset = dataset;
    storage.creation = session_keep(storage.session, H5Dget_create_plist(dataset));
    storage.space = session_keep(storage.session, H5Dget_space(dataset));
    if (H5Pget_layout(storage.creation) == H5D_VIRTUAL)
        return check_sources(&storage);
    if (H5Sget_simple_extent_npoints(storage.space) == 0)
        return true;
    note_lacking_filter(&storage);
    return H5Pget_external_count(storage.creation) > 0 ? check_external_files(&storage)
                                                       : check_written(&storage);
}

bool storage_check(Session *session, hid_t dataset, Label *lacking)
{
    return check_dataset((Storage){.session = session, .lacking = lacking, .subject = ""}, dataset);
}
