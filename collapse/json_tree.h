/*
 * A JSON document that is only read, for profiles with millions of values, where jansson is slow.
 * A missing value is NULL, and every function takes that.
 */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/error.h"

enum json_node_type {
	JSON_NODE_NULL,
	JSON_NODE_BOOLEAN,
	JSON_NODE_INTEGER,
	JSON_NODE_REAL,
	JSON_NODE_STRING,
	JSON_NODE_ARRAY,
	JSON_NODE_OBJECT,
};

struct json_node {
	enum json_node_type type;
	uint32_t count; /* of bytes, items or members */
	union {
		int64_t integer; /* or a boolean */
		double real;
		const char *text; /* with no NUL after it */
		const struct json_node *items;
		const struct json_members *object;
	};
};

/*
 * Puts \ufffd in place of each escape for half a surrogate pair, as JavaScript writes for a string
 * that was cut. json_tree_parse() needs this: yajl would misread what follows, and may abort.
 */
void json_tree_replace_surrogates(char *text, size_t len);

/* At most how much memory json_tree_parse() needs, with the text's own. */
uint64_t json_tree_cost(struct str text);

/*
 * Takes an object or an array off *text, or after an error as much as was read. The tree lies in
 * the arena, and refers to the text, which has at most 2 GiB.
 */
int json_tree_parse(struct str *text, struct arena *arena, struct json_node *ret,
		    struct error *err);

static inline bool json_node_is(const struct json_node *node, enum json_node_type type)
{
	return node && node->type == type;
}

static inline bool json_node_is_number(const struct json_node *node)
{
	return json_node_is(node, JSON_NODE_INTEGER) || json_node_is(node, JSON_NODE_REAL);
}

/* The rest give NULL, 0, false or an empty text for a node of another type. */

static inline bool json_node_is_true(const struct json_node *node)
{
	return json_node_is(node, JSON_NODE_BOOLEAN) && node->integer;
}

static inline int64_t json_node_integer(const struct json_node *node)
{
	return json_node_is(node, JSON_NODE_INTEGER) ? node->integer : 0;
}

/* Exact for every integer. */
static inline long double json_node_number(const struct json_node *node)
{
	return json_node_is(node, JSON_NODE_REAL) ? node->real
						  : (long double)json_node_integer(node);
}

static inline struct str json_node_string(const struct json_node *node)
{
	return json_node_is(node, JSON_NODE_STRING) ? (struct str){ node->text, node->count }
						    : STR("");
}

static inline size_t json_node_count(const struct json_node *array)
{
	return json_node_is(array, JSON_NODE_ARRAY) ? array->count : 0;
}

static inline const struct json_node *json_node_at(const struct json_node *array, size_t index)
{
	return index < json_node_count(array) ? &array->items[index] : NULL;
}

const struct json_node *json_node_find(const struct json_node *object, struct str key);

static inline const struct json_node *json_node_get(const struct json_node *object, const char *key)
{
	return json_node_find(object, str_from(key));
}

static inline struct str json_node_text(const struct json_node *object, const char *key)
{
	return json_node_string(json_node_get(object, key));
}

/* The object as it was written. */
struct str json_node_source(const struct json_node *object);
