/* The doctor's search for libraries, with an ld.so.cache that is whole, damaged or missing. */
#include "tests/unit/unit.h"

#include <unistd.h>

#include "lib/io/fd.h"
#include "record/doctor/libraries.h"

#define LIBRARY "libc.so.6"
#define HEADER_SIZE 48
#define ENTRY_SIZE 24
#define KEY_OFFSET (HEADER_SIZE + ENTRY_SIZE)
#define VALUE_OFFSET (KEY_OFFSET + sizeof(LIBRARY))

static char *own_path;

/* Its one entry says that the library is this program, which no other search would give. */
static struct buf make_cache(uint32_t count, uint32_t key, uint32_t value)
{
	const uint32_t words[] = { count, [7] = 0x303, key, value, 0, 0, 0 };
	struct buf cache = { 0 };

	buf_add(&cache, STR("glibc-ld.so.cache1.1"));
	buf_add(&cache, (struct str){ (const char *)words, sizeof(words) });
	buf_add(&cache, STR(LIBRARY "\0"));
	buf_add(&cache, (struct str){ own_path, strlen(own_path) + 1 });
	return cache;
}

static bool finds_real_library(const char *cache_path)
{
	struct libraries libraries = { 0 };
	bool found = false;

	libraries_find(&libraries, own_path, cache_path);
	vec_foreach (path, &libraries.paths.strings) {
		found |= str_ends_with(*path, STR("/" LIBRARY)) ||
			 str_starts_with(str_basename(*path), STR("libc-"));
	}
	vec_foreach (name, &libraries.missing.strings)
		assert_false(str_equal(*name, STR(LIBRARY)));
	libraries_deinit(&libraries);
	return found;
}

/* Takes over the cache, and leaves out that many bytes at its end. */
static bool is_obeyed(struct buf cache, size_t cut)
{
	char path[] = "/tmp/pflame-cache-XXXXXX";
	int fd = mkstemp(path);

	assert_int_equal(fd_write_all(fd, str_take(buf_str(&cache), cache.len - cut)), 0);
	close(fd);
	buf_deinit(&cache);

	bool result = !finds_real_library(path);
	unlink(path);
	return result;
}

static void a_whole_cache_comes_before_the_usual_places(void **state)
{
	assert_true(is_obeyed(make_cache(1, KEY_OFFSET, VALUE_OFFSET), 0));
}

static void without_a_cache_the_loaders_own_directory_is_searched(void **state)
{
	assert_true(finds_real_library("/no/such/cache"));
}

static void a_cache_that_is_cut_anywhere_is_passed_over(void **state)
{
	for (size_t cut = 1; cut <= VALUE_OFFSET + strlen(own_path) + 1; cut++)
		assert_false(is_obeyed(make_cache(1, KEY_OFFSET, VALUE_OFFSET), cut));
}

static void counts_and_offsets_beyond_the_file_are_passed_over(void **state)
{
	assert_false(is_obeyed(make_cache(1, UINT32_MAX, VALUE_OFFSET), 0));
	assert_false(is_obeyed(make_cache(1, KEY_OFFSET, UINT32_MAX), 0));
	assert_false(is_obeyed(make_cache(UINT32_MAX, VALUE_OFFSET, VALUE_OFFSET), 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_cache_comes_before_the_usual_places),
		cmocka_unit_test(without_a_cache_the_loaders_own_directory_is_searched),
		cmocka_unit_test(a_cache_that_is_cut_anywhere_is_passed_over),
		cmocka_unit_test(counts_and_offsets_beyond_the_file_are_passed_over),
	};

	own_path = must_allocate(realpath("/proc/self/exe", NULL));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
