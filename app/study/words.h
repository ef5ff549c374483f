// A command as a list of words. It reaches a shell only through words_quote.
#ifndef APP_STUDY_WORDS_H
#define APP_STUDY_WORDS_H

#include <stdio.h>

typedef struct {
    char **items; // ends with NULL once it has any
    size_t count;
} Words;

__attribute__((format(printf, 2, 3))) void words_add(Words *words, const char *format, ...);
// Splits at spaces outside quotes. Nothing is expanded.
void words_add_split(Words *words, const char *text);
void words_free(Words *words);
void words_quote(FILE *out, const Words *words);

#endif
