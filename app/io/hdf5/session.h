// An open HDF5 file, with the handles that are closed along with it.
#ifndef APP_IO_HDF5_SESSION_H
#define APP_IO_HDF5_SESSION_H

#include <hdf5.h>

#include "app/io/matrix_format.h"

typedef struct {
    hid_t file, handles[16];
    int count;
    char cause[200]; // of the first failure, in the library's words
} Session;

typedef enum { OPEN_TO_READ, OPEN_TO_CHANGE, OPEN_NEW } OpenMode;

// Close the session whatever the result.
bool session_open(Session *session, const char *path, OpenMode mode);
// Returns `handle`, which may be a failure.
hid_t session_keep(Session *session, hid_t handle);
// False when what was written could not be stored.
bool session_close(Session *session);
// An element in memory. A complex one is a pair with these names.
hid_t session_element_type(Session *session, ElementType type, const char *real,
                           const char *imaginary);

#endif
