#ifndef INSTRUMENT_MACHINE_MPI_LIBRARY_H
#define INSTRUMENT_MACHINE_MPI_LIBRARY_H

// The first line of the MPI library's version text.
const char *mpi_library_name(void);

#endif
