/* Building the JSON that a graph's script reads. */
#pragma once

#include "flamegraph/model/charset.h"
#include "flamegraph/model/graph.h"
#include "lib/encoding/json_build.h"

/* A string of any bytes, as charset_add_printable() shows them. */
static inline json_t *json_printable(struct str text, const char *encoding)
{
	struct buf printable = { 0 };

	charset_add_printable(&printable, text, encoding);

	json_t *value = json_string(buf_cstr(&printable));
	buf_deinit(&printable);
	return value;
}
