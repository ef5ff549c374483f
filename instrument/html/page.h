// One self-contained page for a record: no network, no plotting program.
#ifndef INSTRUMENT_HTML_PAGE_H
#define INSTRUMENT_HTML_PAGE_H

#include <jansson.h>

#include "instrument/base/status.h"

// A FileWriter.
void html_write_page(FILE *out, const void *record);
// An empty path writes nothing.
bool record_save(const json_t *record, const char *json_path, const char *html_path,
                 Status *status);

#endif
