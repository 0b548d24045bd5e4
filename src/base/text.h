/* Text for people: suggestions, and numbers in readable form. */
#ifndef AMG_BASE_TEXT_H
#define AMG_BASE_TEXT_H

#include "base/host.h"

/* A short string returned by value, so that it can be used inside one printf(). */
typedef struct {
    char text[64];
} phrase;

phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
phrase phrase_count(int64_t count);    /* 1,234,567 */
phrase phrase_bytes(double bytes);     /* 1.23 MB */
phrase phrase_seconds(double seconds); /* 12.3 ms */
phrase phrase_triple(const int *xyz);  /* 2,2,1 */
phrase phrase_real(double value);      /* the fewest digits that read back as `value` */

/* Appends to a list of characters, which stays terminated. */
void text_append(list *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
static inline const char *text_of(const list *text) { return text->items ? (const char *)text->items : ""; }

/* Copies into an array of characters, cutting what does not fit. */
void text_copy(char *to, size_t size, const char *from);
#define SET_TEXT(array, text) text_copy(array, sizeof(array), text)

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Equal but for letter case, and for hyphens against underscores. */
bool text_same_name(const char *a, const char *b);

/* The candidate closest to `word`, from a NULL-terminated array. */
const char *text_nearest(const char *word, const char *const *candidates);

#endif
