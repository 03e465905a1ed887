/* Building JSON values with jansson. Running out of memory ends the tool. */
#pragma once

#include <jansson.h>

#include "lib/base/utf8.h"

/* With U+FFFD for each byte that is not UTF-8. */
static inline json_t *json_string_of(struct str text)
{
	struct buf valid = { 0 };

	utf8_add_valid(&valid, text);

	json_t *string = must_allocate(json_stringn_nocheck(buf_cstr(&valid), valid.len));
	buf_deinit(&valid);
	return string;
}

/* These two take over the value. */
static inline void json_set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) < 0)
		out_of_memory();
}

static inline void json_push(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value) < 0)
		out_of_memory();
}
