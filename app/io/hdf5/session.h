// An open HDF5 file, with the handles that are closed along with it.
#ifndef APP_IO_HDF5_SESSION_H
#define APP_IO_HDF5_SESSION_H

#include <hdf5.h>

#include "app/io/matrix_format.h"

typedef struct {
    const MatrixFile *place; // that messages name
    Status *status;
    hid_t file, *handles;
    int count;
    char cause[200]; // of the first failure, in the library's words
} Session;

typedef enum { OPEN_TO_READ, OPEN_TO_CHANGE, OPEN_NEW } OpenMode;

// Close the session whatever follows.
void session_begin(Session *session, const MatrixFile *place, Status *status);
// The file to work on. False sets no status.
bool session_open(Session *session, const char *path, OpenMode mode);
// Another file, to read. It is a kept handle.
hid_t session_open_other(Session *session, const char *path);
// Returns `handle`, which may be a failure.
hid_t session_keep(Session *session, hid_t handle);
// Closes the handles that were kept since the session had `count`.
bool session_release(Session *session, int count);
// False when what was written could not be stored.
bool session_close(Session *session);

// These set the status, and return false. The first continues a sentence that starts FILE:NAME.
__attribute__((format(printf, 2, 3))) bool session_refuse(const Session *session,
                                                          const char *format, ...);
bool session_cannot_read(const Session *session);

// An element in memory. A complex one is a pair with these names.
hid_t session_element_type(Session *session, ElementType type, const char *real,
                           const char *imaginary);

#endif
