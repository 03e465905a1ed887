/* Strings, buffers, UTF-8, frames and numbers for people. */
#include "lib/base/human.h"
#include "lib/base/utf8.h"
#include "lib/names/frame.h"
#include "tests/unit/unit.h"

static void numbers_parse_up_to_the_largest(void **state)
{
	uint64_t value;

	assert_true(str_to_u64(STR("18446744073709551615"), &value) && value == UINT64_MAX);
	assert_false(str_to_u64(STR("18446744073709551616"), &value));
	assert_false(str_to_u64(STR(""), &value));
	assert_false(str_to_u64(STR("-1"), &value));
	assert_true(str_hex_to_u64(STR("0FFffffffffffffff"), &value) && value == UINT64_MAX);
	assert_false(str_hex_to_u64(STR("10000000000000000"), &value));
	assert_false(str_hex_to_u64(STR("0x1"), &value));
}

static void the_common_prefix_ends_at_any_offset(void **state)
{
	char a[600] = { 0 }, b[600] = { 0 };

	for (size_t at = 0; at < sizeof(a); at++) {
		b[at] = 1;
		assert_int_equal(str_common_prefix((struct str){ a, sizeof(a) },
						   (struct str){ b, sizeof(b) }),
				 at);
		b[at] = 0;
		assert_int_equal(
			str_common_prefix((struct str){ a, at }, (struct str){ b, sizeof(b) }), at);
	}
}

static void strings_split_and_compare_as_bytes(void **state)
{
	struct str rest = STR("a;;b");

	assert_str_is(str_split(&rest, ';'), "a");
	assert_str_is(str_split(&rest, ';'), "");
	assert_str_is(str_split(&rest, ';'), "b");
	assert_int_equal(rest.len, 0);
	assert_true(str_compare(STR("a"), STR("a\0")) < 0);
	assert_true(str_compare(STR("\xff"), STR("a")) > 0);
	assert_str_is(str_trim(STR(" \ta b\r ")), "a b");
	assert_str_is(str_basename(STR("/a/b.c")), "b.c");
}

static void printing_grows_a_buffer_by_any_amount(void **state)
{
	for (int width = 1; width < 300; width++) {
		struct buf buf = { 0 };

		buf_printf(&buf, "<%*s", width, ">");
		assert_int_equal(strlen(buf_cstr(&buf)), width + 1);
		buf_consume(&buf, width);
		assert_str_is(buf_str(&buf), ">");
		buf_deinit(&buf);
	}
}

static void only_well_formed_utf8_is_valid(void **state)
{
	static const char *const invalid[] = { "\x80",         "\xc0\xaf",         "\xe0\x9f\xbf",
					       "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82",
					       "\xff" };
	struct str rest = STR("\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf");
	struct buf buf = { 0 };

	assert_int_equal(utf8_next(&rest), 0xe9);
	assert_int_equal(utf8_next(&rest), 0x20ac);
	assert_int_equal(utf8_next(&rest), 0x10ffff);
	for (size_t i = 0; i < ARRAY_LEN(invalid); i++) {
		rest = str_from(invalid[i]);
		assert_int_equal(utf8_next(&rest), UTF8_INVALID);
		assert_ptr_equal(rest.ptr, invalid[i] + 1);
	}
	utf8_add_valid(&buf, STR("x\xffy"));
	assert_str_is(buf_str(&buf), "x" UTF8_REPLACEMENT "y");
	buf_deinit(&buf);
}

static void a_frame_splits_into_its_parts(void **state)
{
	struct frame_parts parts = frame_split(STR("libc.so`a::f_[k]:/src/a b.c:12"));

	assert_str_is(parts.module, "libc.so");
	assert_str_is(parts.name, "a::f");
	assert_int_equal(parts.mark, MARK_KERNEL);
	assert_str_is(parts.file, "/src/a b.c");
	assert_str_is(parts.line, "12");
	assert_true(frame_is_marker(STR("[truncated]")));
	assert_false(frame_is_marker(STR("[unknown]")));
}

static void lookalikes_are_just_names(void **state)
{
	static const char *const names[] = { "JS:*f /a.js:41:15",
					     "a::b:12",
					     "a:b::12",
					     "f:12",
					     ":a.c:1",
					     "_[k]",
					     "f_[x]",
					     "`f",
					     "f`",
					     "" };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_str_is(frame_split(str_from(names[i])).name, names[i]);
}

static void joining_undoes_splitting(void **state)
{
	static const char *const pieces[] = { "a", ":", "1", "`", "_[i]", "::", " " };
	struct buf text = { 0 }, joined = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		text.len = joined.len = 0;
		for (uint32_t n = random_below(&seed, 9); n; n--)
			buf_add(&text, str_from(PICK(&seed, pieces)));

		struct frame_parts parts = frame_split(buf_str(&text));
		frame_join(&joined, &parts);
		assert_string_equal(buf_cstr(&joined), buf_cstr(&text));
	}
	text.len = 0;
	frame_add_text(&text, STR(";a\nb;"));
	assert_str_is(buf_str(&text), ":a b:");
	buf_deinit(&text);
	buf_deinit(&joined);
}

static void people_get_three_digits_and_commas(void **state)
{
	static const struct {
		double ns;
		const char *text;
	} durations[] = { { 0, "0 ns" },
			  { 997, "997 ns" },
			  { 999.6, "1.00 µs" },
			  { 34.2e6, "34.2 ms" },
			  { 9.996e6, "10.0 ms" },
			  { 99.96e6, "100 ms" },
			  { 1206618000, "1.21 s" },
			  { 5e12, "5,000 s" } };
	struct buf buf = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(durations); i++) {
		human_duration(&buf, durations[i].ns);
		assert_str_is(buf_str(&buf), durations[i].text);
		buf.len = 0;
	}
	human_count(&buf, UINT64_MAX);
	assert_str_is(buf_str(&buf), "18,446,744,073,709,551,615");
	buf_deinit(&buf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_parse_up_to_the_largest),
		cmocka_unit_test(the_common_prefix_ends_at_any_offset),
		cmocka_unit_test(strings_split_and_compare_as_bytes),
		cmocka_unit_test(printing_grows_a_buffer_by_any_amount),
		cmocka_unit_test(only_well_formed_utf8_is_valid),
		cmocka_unit_test(a_frame_splits_into_its_parts),
		cmocka_unit_test(lookalikes_are_just_names),
		cmocka_unit_test(joining_undoes_splitting),
		cmocka_unit_test(people_get_three_digits_and_commas),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
