/* The metadata line, and the rules for joining two. */
#include "lib/profile/meta.h"
#include "tests/unit/unit.h"

#define LINE(keys) "# pflame {\"version\":1," keys "}\n"

static struct error err;

static enum meta_status join(struct meta *meta, const char *line)
{
	struct str rest = str_from(line);

	return meta_join_line(meta, str_split(&rest, '\n'), &err);
}

/* Also ends the metadata's life. */
static void check_is(struct meta *meta, const char *expected)
{
	struct buf buf = { 0 };

	meta_format(meta, &buf);
	assert_str_is(buf_str(&buf), expected);
	buf_deinit(&buf);
	meta_deinit(meta);
}

static void check_joins_as(const char *a, const char *b, const char *expected)
{
	for (int swapped = 0; swapped < 2; swapped++) {
		struct meta meta = { 0 };

		assert_int_equal(join(&meta, swapped ? b : a), META_JOINED);
		assert_int_equal(join(&meta, swapped ? a : b), META_JOINED);
		check_is(&meta, expected);
	}
}

static void only_our_comment_is_metadata(void **state)
{
	assert_true(meta_is_line(STR("# pflame {}")));
	assert_true(meta_is_line(STR(" #\tpflame\t{")));
	assert_false(meta_is_line(STR("# pflame made this")));
	assert_false(meta_is_line(STR("pflame {} 1")));
}

static void counts_add_and_unknown_keys_stay(void **state)
{
	check_joins_as(LINE("\"z\":[1],\"lost\":1,\"samples\":2"),
		       LINE("\"samples\":3,\"unit\":\"ns\",\"a\":{}"),
		       LINE("\"unit\":\"ns\",\"samples\":5,\"lost\":1,\"a\":{},\"z\":[1]"));
	check_joins_as(LINE("\"before\":{\"samples\":1}"), LINE("\"before\":{\"samples\":2}"),
		       LINE("\"before\":{\"samples\":3}"));
}

static void large_and_fractional_counts_stay_exact(void **state)
{
	check_joins_as(LINE("\"weight\":9223372036854775807"), LINE("\"weight\":2"),
		       LINE("\"weight\":\"9223372036854775809\""));
	check_joins_as(LINE("\"weight\":0.1"), LINE("\"weight\":\"0.2\""),
		       LINE("\"weight\":\"0.3\""));
}

static void a_key_that_differed_never_comes_back(void **state)
{
	const char *mixed = LINE("\"mixed\":{\"command\":true}");

	check_joins_as(LINE("\"command\":\"a\""), LINE("\"command\":\"a\""),
		       LINE("\"command\":\"a\""));
	check_joins_as(LINE("\"command\":\"a\""), LINE("\"command\":\"b\""), mixed);
	check_joins_as(mixed, LINE("\"command\":\"a\""), mixed);
}

static void time_order_needs_both_sides(void **state)
{
	const char *ordered = LINE("\"order\":\"time\"");

	check_joins_as(ordered, ordered, ordered);
	check_joins_as(ordered, LINE("\"lost\":0"), LINE("\"lost\":0"));
}

static void what_cannot_be_joined_fails(void **state)
{
	static const char *const cases[][2] = {
		{ LINE("\"unit\":\"bytes\""), "units differ, ns and bytes" },
		{ LINE("\"weight\":\"18446744073709551615\""), "more than 2^64 - 1" },
		{ "# pflame {\"version\":2}", "upgrade" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct meta meta = { 0 };

		join(&meta, LINE("\"unit\":\"ns\",\"weight\":1"));
		assert_int_equal(join(&meta, cases[i][0]), META_FAILED);
		assert_contains(err.text, cases[i][1]);
		meta_deinit(&meta);
	}
}

static void an_unreadable_line_changes_nothing(void **state)
{
	static const char *const lines[] = {
		"# pflame {\"samples\":", LINE("\"samples\":1,\"lost\":-1"), LINE("\"unit\":1"),
		LINE("\"before\":1"), LINE("\"after\":{\"weight\":null}")
	};
	struct meta meta = { 0 };

	join(&meta, LINE("\"samples\":1"));
	for (size_t i = 0; i < ARRAY_LEN(lines); i++)
		assert_int_equal(join(&meta, lines[i]), META_UNREADABLE);
	check_is(&meta, LINE("\"samples\":1"));
}

static void any_text_makes_one_valid_line(void **state)
{
	struct meta meta = { 0 };

	check_is(&meta, "");
	meta_set_text(&meta, "command", STR("a\n\"\xff"));
	check_is(&meta, LINE("\"command\":\"a\\n\\\"\xef\xbf\xbd\""));
}

static void events_are_alike_if_they_count_the_same(void **state)
{
	/* Those in a row are alike, and no others. */
	static const char *const rows[][10] = {
		{ "cycles", "cycles:uppp", "cycles:Weu", "cpu-cycles:P", "cycles/period=1000/u",
		  "cpu/cycles/", "cpu_core/cpu-cycles,freq=99/P", "cpu_atom/cycles:u/",
		  "armv8_pmuv3_0/cpu_cycles/" },
		{ "cpu-clock", "task-clock:u", "cpu-clock/call-graph=dwarf,freq=500/" },
		{ "page-faults", "faults:u" },
		{ "cpu_core/event=0x3c/", "cpu/event=0x3c,period=7/k" },
		{ "cpu_core/event=0xc0/" },
		{ "uncore_imc/event=0xc0/" },
		{ "sched:sched_switch", "sched:sched_switch:k", "sched:sched_switch/period=2/" },
		{ "sched:sched_wakeup" },
		{ "probe_app:up", "probe_app:up:u" },
		{ "probe_app:hub" },
		{ "sdt_app:keep" },
		{ "sdt_app:peek" },
	};

	for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
		for (size_t j = 0; j < ARRAY_LEN(rows); j++) {
			for (const char *const *event = rows[j]; *event; event++) {
				if (meta_events_are_alike(rows[i][0], *event) != (i == j))
					fail_msg("%s and %s", rows[i][0], *event);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_our_comment_is_metadata),
		cmocka_unit_test(counts_add_and_unknown_keys_stay),
		cmocka_unit_test(large_and_fractional_counts_stay_exact),
		cmocka_unit_test(a_key_that_differed_never_comes_back),
		cmocka_unit_test(time_order_needs_both_sides),
		cmocka_unit_test(what_cannot_be_joined_fails),
		cmocka_unit_test(an_unreadable_line_changes_nothing),
		cmocka_unit_test(any_text_makes_one_valid_line),
		cmocka_unit_test(events_are_alike_if_they_count_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
