#include "collapse/json_tree.h"

#include <math.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#include "lib/base/vec.h"

#define DEPTH_MAX 2048
/* An object with more members is sorted, so that no file can make each search long. */
#define UNSORTED_MAX 32
#define QUOTED_LEN 20
#define ESCAPE_LEN (sizeof("\\ufffd") - 1)

struct member {
	struct json_node key, value;
};

struct json_members {
	struct str source;
	struct member list[];
};

struct container {
	size_t first; /* of its nodes in parser->pending */
	const char *start;
};

struct parser {
	yajl_handle yajl;
	struct str text;
	struct arena *arena;
	VEC(struct container) open;
	VEC(struct json_node) pending; /* their items so far, or their keys and values in turn */
	const char *refusal;
};

/* The high or the low half that an escape at the start of the text stands for, or else 0. */
static uint64_t surrogate_at(struct str text)
{
	uint64_t unit;

	if (text.len < ESCAPE_LEN || !str_cut_prefix(&text, STR("\\u")) ||
	    !str_hex_to_u64(str_take(text, 4), &unit) || (unit & 0xf800) != 0xd800)
		return 0;
	return unit & 0xfc00;
}

void json_tree_replace_surrogates(char *text, size_t len)
{
	struct str rest = { text, len };

	for (const char *at; (at = str_find_char(rest, '\\')) && at + 1 < text + len;) {
		rest = str_between(at, text + len);

		uint64_t half = surrogate_at(rest);
		bool is_pair = half == 0xd800 && surrogate_at(str_skip(rest, ESCAPE_LEN)) == 0xdc00;
		if (half && !is_pair)
			memcpy(text + (at - text), "\\ufffd", ESCAPE_LEN);
		rest = str_skip(rest, is_pair ? 2 * ESCAPE_LEN : 2);
	}
}

uint64_t json_tree_cost(struct str text)
{
	static const uint8_t starts_node[256] = { ['['] = 1, ['{'] = 1, [':'] = 1, [','] = 1 };
	uint64_t nodes = 0;

	for (size_t i = 0; i < text.len; i++)
		nodes += starts_node[(unsigned char)text.ptr[i]];
	/* Each is first pending, and then in the arena. */
	return text.len + nodes * 2 * sizeof(struct json_node);
}

static int compare_keys(const void *left, const void *right)
{
	return str_compare(json_node_string(left), json_node_string(right));
}

static int add(struct parser *parser, struct json_node node)
{
	vec_push(&parser->pending, node);
	return true;
}

static int refuse(struct parser *parser, const char *reason)
{
	parser->refusal = reason;
	return false;
}

static int add_null(void *parser)
{
	return add(parser, (struct json_node){ JSON_NODE_NULL, .integer = 0 });
}

static int add_boolean(void *parser, int value)
{
	return add(parser, (struct json_node){ JSON_NODE_BOOLEAN, .integer = value });
}

/* Chrome writes integers that need all 64 bits. They become reals, as they do in JavaScript. */
static int add_number(void *context, const char *text, size_t len)
{
	struct parser *parser = context;
	struct str digits = { text, len };
	int64_t sign = str_cut_prefix(&digits, STR("-")) ? -1 : 1;
	uint64_t size;

	if (str_to_u64(digits, &size) && size <= INT64_MAX)
		return add(parser, (struct json_node){ JSON_NODE_INTEGER,
						       .integer = sign * (int64_t)size });

	/* yajl has seen the byte that ends the number. */
	double real = strtod(text, NULL);
	if (isinf(real))
		return refuse(parser, "a number is too large");
	return add(parser, (struct json_node){ JSON_NODE_REAL, .real = real });
}

static int add_string(void *context, const unsigned char *bytes, size_t len)
{
	struct parser *parser = context;
	const char *text = (const char *)bytes;

	/* One that had escapes lies in a buffer of yajl's. */
	if ((uintptr_t)text - (uintptr_t)parser->text.ptr >= parser->text.len)
		text = arena_copy(parser->arena, text, len);
	return add(parser, (struct json_node){ JSON_NODE_STRING, (uint32_t)len, .text = text });
}

static const char *position(const struct parser *parser)
{
	return parser->text.ptr + yajl_get_bytes_consumed(parser->yajl);
}

static int open_container(void *context)
{
	struct parser *parser = context;

	vec_push(&parser->open, (struct container){ parser->pending.count, position(parser) - 1 });
	return parser->open.count <= DEPTH_MAX || refuse(parser, "it is nested too deeply");
}

/* Moves the innermost container's nodes to new memory, after a header. Gives their number. */
static void *close_container(struct parser *parser, size_t header_size, uint32_t *count)
{
	size_t first = parser->open.items[--parser->open.count].first;
	size_t size = (parser->pending.count - first) * sizeof(struct json_node);
	char *memory = arena_alloc(parser->arena, header_size + size);

	if (size)
		memcpy(memory + header_size, &parser->pending.items[first], size);
	*count = (uint32_t)(parser->pending.count - first);
	parser->pending.count = first;
	return memory;
}

static int close_array(void *parser)
{
	uint32_t count;
	const struct json_node *items = close_container(parser, 0, &count);

	return add(parser, (struct json_node){ JSON_NODE_ARRAY, count, .items = items });
}

static int close_object(void *context)
{
	struct parser *parser = context;
	struct str source = str_between(vec_last(&parser->open).start, position(parser));
	uint32_t count;
	struct json_members *object =
		close_container(parser, offsetof(struct json_members, list), &count);

	count /= 2;
	object->source = source;
	if (count > UNSORTED_MAX)
		qsort(object->list, count, sizeof(*object->list), compare_keys);
	return add(parser, (struct json_node){ JSON_NODE_OBJECT, count, .object = object });
}

static void *allocate(void *context, size_t size)
{
	return xmalloc(size);
}

static void *reallocate(void *context, void *old, size_t size)
{
	return xreallocarray(old, size, 1);
}

static void release(void *context, void *memory)
{
	free(memory);
}

/* Most profiles are one line, so its number says little. */
static struct str text_near_error(const struct parser *parser)
{
	size_t at = position(parser) - parser->text.ptr;
	struct str before = str_skip(str_take(parser->text, at), at - MIN(at, QUOTED_LEN));
	const char *newline = str_find_last_char(before, '\n');

	return str_trim(newline ? str_between(newline + 1, str_end(before)) : before);
}

static int explain(const struct parser *parser, yajl_status status, struct error *err)
{
	if (status == yajl_status_ok)
		return error_set(err, "premature end of input");
	if (status == yajl_status_client_canceled)
		return error_set(err, "%s", parser->refusal);

	/* As in "lexical error: invalid char in json text.\n". */
	char *message = (char *)yajl_get_error(parser->yajl, false, NULL, 0);
	struct str reason = str_from(message), near = text_near_error(parser);

	str_split(&reason, ':');
	reason = str_trim(str_split(&reason, '\n'));
	str_cut_suffix(&reason, STR("."));
	error_format(err, "%.*s, at the end of '%.*s'", STR_BRIEF(reason), STR_BRIEF(near));
	free(message);
	return -1;
}

int json_tree_parse(struct str *text, struct arena *arena, struct json_node *ret, struct error *err)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = add_null,
		.yajl_boolean = add_boolean,
		.yajl_number = add_number,
		.yajl_string = add_string,
		.yajl_start_map = open_container,
		.yajl_map_key = add_string,
		.yajl_end_map = close_object,
		.yajl_start_array = open_container,
		.yajl_end_array = close_array,
	};
	yajl_alloc_funcs allocator = { allocate, reallocate, release, NULL };
	struct parser parser = { .text = *text, .arena = arena };

	parser.yajl = yajl_alloc(&callbacks, &allocator, &parser);
	yajl_config(parser.yajl, yajl_allow_trailing_garbage, true);

	yajl_status status = yajl_parse(parser.yajl, (const unsigned char *)text->ptr, text->len);
	bool is_whole = status == yajl_status_ok && !parser.open.count && parser.pending.count;
	if (is_whole)
		*ret = parser.pending.items[0];
	else
		explain(&parser, status, err);
	*text = str_between(position(&parser), str_end(*text));
	yajl_free(parser.yajl);
	vec_deinit(&parser.open);
	vec_deinit(&parser.pending);
	return is_whole ? 0 : -1;
}

const struct json_node *json_node_find(const struct json_node *object, struct str key)
{
	if (!json_node_is(object, JSON_NODE_OBJECT))
		return NULL;

	const struct member *list = object->object->list;
	if (object->count > UNSORTED_MAX) {
		struct json_node wanted = { JSON_NODE_STRING, (uint32_t)key.len, .text = key.ptr };
		const struct member *found =
			bsearch(&wanted, list, object->count, sizeof(*list), compare_keys);

		return found ? &found->value : NULL;
	}
	/* Of two with one key, JavaScript keeps the last. */
	for (size_t i = object->count; i--;) {
		if (str_equal((struct str){ list[i].key.text, list[i].key.count }, key))
			return &list[i].value;
	}
	return NULL;
}

struct str json_node_source(const struct json_node *object)
{
	return json_node_is(object, JSON_NODE_OBJECT) ? object->object->source : STR("");
}
