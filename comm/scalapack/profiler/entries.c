// The drop-in's functions, for the profiler. No program links against that, so they need no
// version.
#define WITHOUT_VERSIONS
#include "comm/scalapack/entries.c" // NOLINT(bugprone-suspicious-include)
