// Whether the program has a ScaLAPACK, and how it came by it.
#ifndef INSTRUMENT_TALLY_OPENED_H
#define INSTRUMENT_TALLY_OPENED_H

typedef enum {
    SCALAPACK_ABSENT, // or static
    SCALAPACK_LINKED,
    // Nothing is linked to it, so the program finds its routines with dlsym, past the drop-in.
    SCALAPACK_OPENED_BY_NAME
} Presence;

Presence scalapack_presence(void);

#endif
