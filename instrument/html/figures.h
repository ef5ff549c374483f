// A page's charts, as files.
#ifndef INSTRUMENT_HTML_FIGURES_H
#define INSTRUMENT_HTML_FIGURES_H

#include <jansson.h>

#include "instrument/base/status.h"

// Writes one SVG file for each chart, named after its title, and prints their paths.
bool figures_save(const json_t *record, const char *folder, Status *status);

#endif
