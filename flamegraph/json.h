/* Building the JSON that a graph's script reads. Running out of memory ends the tool. */
#pragma once

#include <jansson.h>

#include "flamegraph/charset.h"
#include "flamegraph/graph.h"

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

/* A string of any bytes, as charset_add_printable() shows them. */
static inline json_t *json_printable(const struct graph *graph, struct str text)
{
	struct buf printable = { 0 };

	charset_add_printable(&printable, text, graph->settings->encoding);

	json_t *value = json_string(buf_cstr(&printable));
	buf_deinit(&printable);
	return value;
}
