/* What the readers of JSON formats share. */
#pragma once

#include "collapse/import.h"
#include "collapse/json_tree.h"

typedef int document_reader(const struct json_node *document, struct sink *sink, struct error *err);

/* Parses the input, which may be several objects joined, and gives each to read(). */
int import_json(struct input *in, struct sink *sink, document_reader *read, struct error *err);

/* Reads the metadata that pexport has put in the object, if any. */
int import_json_meta(const struct json_node *object, struct meta *meta, struct error *err);

/* For a number from 0 up to 2^64. */
struct weight import_json_weight(long double number);
