#include "app/io/hdf5/session.h"

#include <stdlib.h>

#include "app/io/file_update.h"
#include "instrument/base/memory.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"

static herr_t note_innermost(unsigned depth, const H5E_error2_t *error, void *context)
{
    Session *session = context;
    if (depth == 0 && !session->cause[0])
        snprintf(session->cause, sizeof session->cause, "%s", error->desc ? error->desc : "");
    return 0;
}

static herr_t note_failure(hid_t stack, void *session)
{
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_innermost, session);
}

void session_begin(Session *session, const MatrixFile *place, Status *status)
{
    *session = (Session){.place = place, .status = status, .file = -1};
    // The library would try again to close a file that it failed to, and crash.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, note_failure, session);
}

static hid_t open_file(Session *session, const char *path, OpenMode mode)
{
    enum { CACHED_CHUNKS = 10007, CACHE_BYTES = 64 << 20, MOST_ATTEMPTS = 100 };
    hid_t access = session_keep(session, H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_cache(access, 0, CACHED_CHUNKS, CACHE_BYTES, 1);
    // Parallel file systems often have no locks, and HDF5 knows only one of their ways to say so. A
    // file that is opened for writing is gridmul's private copy, and needs none.
    bool locks = mode == OPEN_TO_READ && file_has_locks(path);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, locks, true);
#else
    if (!locks)
        setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
#endif
    session->cause[0] = '\0';
    if (mode == OPEN_NEW)
        return H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    // Another job adds its result by replacing the file, and HDF5 refuses a file that is replaced
    // while it follows a symbolic link to it.
    for (int attempt = 1;; attempt++) {
        uint64_t identity = file_identity(path);
        hid_t file = H5Fopen(path, mode == OPEN_TO_READ ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access);
        if (file >= 0 || file_identity(path) == identity || attempt == MOST_ATTEMPTS)
            return file;
        session->cause[0] = '\0';
    }
}

bool session_open(Session *session, const char *path, OpenMode mode)
{
    session->file = open_file(session, path, mode);
    return session->file >= 0;
}

hid_t session_open_other(Session *session, const char *path)
{
    return session_keep(session, open_file(session, path, OPEN_TO_READ));
}

hid_t session_keep(Session *session, hid_t handle)
{
    if (handle >= 0) {
        session->handles = reallocate(session->handles, (size_t)session->count + 1, sizeof handle);
        session->handles[session->count++] = handle;
    }
    return handle;
}

bool session_release(Session *session, int count)
{
    bool stored = true;
    while (session->count > count)
        stored &= H5Idec_ref(session->handles[--session->count]) >= 0;
    return stored;
}

bool session_close(Session *session)
{
    bool stored = session_release(session, 0);
    stored &= session->file >= 0 && H5Fclose(session->file) >= 0;
    free(session->handles);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return stored;
}

bool session_refuse(const Session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = text_vformat(format, arguments);
    va_end(arguments);
    status_set(session->status, EXIT_INPUT, "%.2000s:%.500s %s", session->place->path,
               session->place->name, reason);
    free(reason);
    return false;
}

bool session_cannot_read(const Session *session)
{
    return status_fail(session->status, EXIT_INPUT, "cannot read %s; HDF5 says: %s",
                       session->place->path, session->cause);
}

hid_t session_element_type(Session *session, ElementType type, const char *real,
                           const char *imaginary)
{
    const Element *element = &ELEMENTS[type];
    hid_t part = element->single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (element->reals == 1)
        return part;
    hid_t pair = session_keep(session, H5Tcreate(H5T_COMPOUND, (size_t)element->size));
    H5Tinsert(pair, real, 0, part);
    H5Tinsert(pair, imaginary, (size_t)element->size / 2, part);
    return pair;
}
