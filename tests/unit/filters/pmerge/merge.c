#include "tests/unit/unit.h"

#include <stdio.h>
#include <unistd.h>

#include "filters/pmerge/merge.h"
#include "lib/base/diag.h"
#include "lib/io/fd.h"

#define FILE_COUNT 3
#define TIME_ORDER "# pflame {\"order\":\"time\"}\n"

static char *paths[FILE_COUNT + 1] = { "a", "#b", "c" };

static void save(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

static void save_random(const char *path, uint64_t *seed, const char *head, bool differential)
{
	static const char *const names[] = { "f", "f.cold", "f g", "g", "F", "\xff" };
	struct buf text = { 0 };

	buf_add(&text, str_from(head));
	for (int line = 0; line < 100; line++) {
		for (uint32_t left = 1 + random_below(seed, 4); left; left--)
			buf_printf(&text, "%s%c", PICK(seed, names), left > 1 ? ';' : ' ');
		if (differential)
			buf_printf(&text, "%u ", random_below(seed, 3));
		buf_printf(&text, "%u", random_below(seed, 9));
		buf_printf(&text, ".%u\n", random_below(seed, 3));
	}
	save(path, buf_cstr(&text));
	buf_deinit(&text);
}

/* Leaves the output in *text, or else the error. */
static int merge(size_t memory_max, bool label, struct buf *text)
{
	struct merge_options options = { .label = label, .memory_max = memory_max };
	struct output out;
	struct error err;

	text->len = 0;
	assert_int_equal(output_open(&out, "out", &err), 0);
	if (merge_files(paths, &options, &out, &err) < 0) {
		output_discard(&out);
		buf_add(text, str_from(err.text));
		return -1;
	}
	assert_int_equal(output_commit(&out, &err), 0);
	return read_whole_file("out", text);
}

static void the_memory_limit_changes_no_byte(void **state)
{
	/* With a limit of 1, each line is a run, and runs are merged on three levels. */
	static const size_t limits[] = { 1, 3000 };
	struct buf expected = { 0 }, got = { 0 };

	for (uint64_t round = 0; round < 16; round++) {
		uint64_t seed = round;

		/* None, some or all of the files are in time order. */
		for (uint64_t i = 0; i < FILE_COUNT; i++)
			save_random(paths[i], &seed, i < round / 4 ? TIME_ORDER : "", round & 1);
		assert_int_equal(merge(SIZE_MAX, round & 2, &expected), 0);
		for (size_t i = 0; i < ARRAY_LEN(limits); i++) {
			assert_int_equal(merge(limits[i], round & 2, &got), 0);
			assert_str_is(buf_str(&got), buf_cstr(&expected));
		}
	}
	buf_deinit(&expected);
	buf_deinit(&got);
}

static void check_refusal(const char *first, const char *others, const char *reason)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < FILE_COUNT; i++)
		save(paths[i], i ? others : first);
	assert_int_equal(merge(1, false, &text), -1);
	assert_contains(buf_cstr(&text), reason);
	buf_deinit(&text);
}

static void a_sum_across_runs_may_overflow(void **state)
{
	check_refusal("f 18446744073709551615\n", "f 1\n", "2^64");
}

static void a_run_of_two_columns_cannot_be_taken_back(void **state)
{
	check_refusal("thread 12 1\n", "f 1\n", "--no-diff");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_memory_limit_changes_no_byte),
		cmocka_unit_test(a_sum_across_runs_may_overflow),
		cmocka_unit_test(a_run_of_two_columns_cannot_be_taken_back),
	};
	char directory[] = "/tmp/pmerge-test-XXXXXX";

	if (!mkdtemp(directory) || chdir(directory) < 0)
		return 1;
	diag_set_quiet(true);

	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	for (size_t i = 0; i < FILE_COUNT; i++)
		unlink(paths[i]);
	unlink("out");
	rmdir(directory);
	return failures;
}
