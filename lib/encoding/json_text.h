/* JSON text in a buffer, for writers that stream the structure around it themselves. */
#pragma once

#include "lib/base/buf.h"

struct json_t;

/* Adds the value on one line, with its keys sorted. */
void json_text_add(struct buf *buf, const struct json_t *value);

/* Adds a JSON string, with U+FFFD for each byte that is not UTF-8. */
void json_text_add_string(struct buf *buf, struct str text);

/* About how much memory jansson needs to parse the text: commonly 10 times its length. */
uint64_t json_text_parse_cost(struct str text);

/*
 * Rewrites two things that browsers write and jansson refuses. Half of a surrogate pair, from a
 * string that was cut, becomes U+FFFD. An integer of over 63 bits becomes a real, as in JavaScript.
 */
void json_text_make_parsable(char *text, size_t len);
