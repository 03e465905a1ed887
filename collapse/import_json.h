/*
 * What the readers of JSON formats share. jansson's parser takes most of their time. yajl's is
 * several times as fast but has had no release since 2014, and Debian 12 has no yyjson.
 */
#pragma once

#include <jansson.h>

#include "collapse/import.h"

typedef int document_reader(json_t *document, struct sink *sink, struct error *err);

/* Parses the input, which may be several objects joined, and gives each to read(). */
int import_json(struct input *in, struct sink *sink, document_reader *read, struct error *err);

/* Reads the metadata that pexport has put in the object, if any. */
int import_json_meta(const json_t *object, struct meta *meta, struct error *err);

/* For a number from 0 up to 2^64. */
struct weight import_json_weight(long double number);

/* Empty if the value is not text. */
static inline struct str import_json_string(const json_t *value)
{
	return json_is_string(value)
		       ? (struct str){ json_string_value(value), json_string_length(value) }
		       : STR("");
}

static inline struct str import_json_text(const json_t *object, const char *key)
{
	return import_json_string(json_object_get(object, key));
}

/* Exact for every integer. */
static inline long double import_json_number(const json_t *value)
{
	return json_is_integer(value) ? (long double)json_integer_value(value)
				      : json_number_value(value);
}
