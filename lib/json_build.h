/* Building JSON values with jansson. Running out of memory ends the tool. */
#pragma once

#include <jansson.h>

#include "lib/mem.h"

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
