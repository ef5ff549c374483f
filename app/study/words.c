#include "app/study/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"
#include "instrument/base/text.h"

void words_add(Words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    words->items = reallocate(words->items, words->count + 2, sizeof(char *));
    words->items[words->count++] = text_vformat(format, arguments);
    words->items[words->count] = NULL;
    va_end(arguments);
}

void words_add_split(Words *words, const char *text)
{
    char *word = allocate(strlen(text) + 1, 1);
    while (*(text += strspn(text, " \t"))) {
        int length = 0;
        for (char quote = 0; *text && (quote || !isblank((unsigned char)*text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '\'' || *text == '"'))
                quote = *text;
            else
                word[length++] = *text;
        }
        words_add(words, "%.*s", length, word);
    }
    free(word);
}

void words_free(Words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}

void words_quote(FILE *out, const Words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        fputs(i > 0 ? " " : "", out);
        text_write_shell_word(out, words->items[i]);
    }
}
