// Following a name through an HDF5 file's groups and links.
#ifndef APP_IO_HDF5_NAMES_H
#define APP_IO_HDF5_NAMES_H

#include "app/io/hdf5/session.h"

typedef struct {
    hid_t object, parent; // the last that could be opened, and the group before it
    int length;           // of the part of the name that was tried
    bool found;           // `object` is what the whole name stands for
    bool broken;          // the part that was tried is a link that leads nowhere
} Walk;

// Goes as far along the name of the session's place as it can.
Walk walk_to_place(Session *session);
// Sets the status for a walk that did not find its object, and returns false.
bool walk_refuse(const Session *session, Walk walk);

#endif
