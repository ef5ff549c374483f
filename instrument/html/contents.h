// A page's list of contents.
#ifndef INSTRUMENT_HTML_CONTENTS_H
#define INSTRUMENT_HTML_CONTENTS_H

#include <stdio.h>

// Copies `body`, with a name for each section and links to them all before the first.
void html_with_contents(FILE *out, const char *body);

#endif
