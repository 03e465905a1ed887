#include "lib/encoding/json_text.h"

#include "lib/encoding/json_build.h"

/* Left to itself, jansson takes a failed allocation for bad JSON, or drops a key. */
__attribute__((constructor)) static void set_allocator(void)
{
	json_set_alloc_funcs(xmalloc, free);
}

static int add_piece(const char *data, size_t size, void *buf)
{
	buf_add(buf, (struct str){ data, size });
	return 0;
}

void json_text_add(struct buf *buf, const json_t *value)
{
	if (json_dump_callback(value, add_piece, buf,
			       JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY) < 0)
		out_of_memory();
}

void json_text_add_string(struct buf *buf, struct str text)
{
	json_t *string = json_string_of(text);

	json_text_add(buf, string);
	json_decref(string);
}

uint64_t json_text_parse_cost(struct str text)
{
	/* What jansson 2.14 allocates for an object, an array, a member, a value and half a string.
	 */
	static const uint8_t costs[256] = {
		['{'] = 200, ['['] = 128, [':'] = 48, [','] = 40, ['"'] = 16
	};
	uint64_t cost = text.len;

	for (size_t i = 0; i < text.len; i++)
		cost += costs[(unsigned char)text.ptr[i]];
	return cost;
}
