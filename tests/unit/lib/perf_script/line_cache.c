#include "tests/unit/unit.h"

#include "lib/perf_script/line_cache.h"

static void add(struct line_cache *cache, struct str text, uint32_t name)
{
	struct line_key key = line_key_of(text, STR(""));

	line_cache_add(cache, &key, 0, 0, &(struct frame){ .name = name }, 1);
}

static const struct cached_line *find(struct line_cache *cache, struct str text, uint8_t context)
{
	struct line_key key = line_key_of(text, STR(""));

	return line_cache_find(cache, &key, context);
}

static void both_parts_of_a_key_count(void **state)
{
	struct line_key key = line_key_of(STR(" f+0x"), STR(" (/a)\n"));
	struct line_key other = line_key_of(STR(" f+0x"), STR(" (/b)\n"));
	struct line_cache cache;

	line_cache_init(&cache);
	line_cache_add(&cache, &key, 0, 0, &(struct frame){ .name = 7 }, 1);
	assert_non_null(line_cache_find(&cache, &key, 0));
	assert_null(line_cache_find(&cache, &other, 0));
	assert_null(find(&cache, STR(" f+0x (/a)\n"), 0));
	line_cache_deinit(&cache);
}

static void a_line_is_found_only_in_its_context(void **state)
{
	struct line_cache cache;

	line_cache_init(&cache);
	add(&cache, STR("line\n"), 7);
	assert_int_equal(find(&cache, STR("line\n"), 0)->frames[0].name, 7);
	assert_null(find(&cache, STR("line\n"), 1));
	assert_null(find(&cache, STR("line"), 0));
	line_cache_deinit(&cache);
}

/* Checks each line as it is added, and one from long before, which may be gone but not wrong. */
static size_t fill_with(struct line_cache *cache, const char *before, int width, uint32_t count)
{
	struct buf text = { 0 };
	size_t forgotten = 0;

	for (uint32_t i = 0; i < count; i++) {
		for (int old = 0; old < 2; old++) {
			uint32_t name = old ? i / 2 : i;

			text.len = 0;
			buf_printf(&text, "%s%-*u\n", before, width, name);
			if (!old)
				add(cache, buf_str(&text), name);

			const struct cached_line *line = find(cache, buf_str(&text), 0);
			assert_true(line ? line->frames[0].name == name : old);
			forgotten += !line;
		}
	}
	buf_deinit(&text);
	return forgotten;
}

static void a_full_cache_starts_again(void **state)
{
	struct line_cache cache;

	line_cache_init(&cache);
	assert_true(fill_with(&cache, "\t", 1000, 50000) > 0);
	assert_true(cache.size <= (size_t)32 << 20);
	line_cache_deinit(&cache);
}

static void lines_that_hash_alike_are_never_confused(void **state)
{
	struct line_cache cache;

	line_cache_init(&cache);
	assert_true(fill_with(&cache, "\t               0 a_long_prefix_", 200, 5000) > 0);
	line_cache_deinit(&cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_is_found_only_in_its_context),
		cmocka_unit_test(both_parts_of_a_key_count),
		cmocka_unit_test(a_full_cache_starts_again),
		cmocka_unit_test(lines_that_hash_alike_are_never_confused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
