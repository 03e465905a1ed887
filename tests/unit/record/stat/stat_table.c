#include "tests/unit/unit.h"

#include "record/stat/table.h"

#define MS UINT64_C(1000000)

static struct stat_row row(const char *name, uint64_t count, uint64_t percent_running)
{
	struct stat_row made = { .label = name,
				 .reading = { count, 100 * MS, percent_running * MS } };

	assert_true(event_name_find(str_from(name), &made.event));
	return made;
}

/* The rows follow a clock of 500 ms, in a run of 250 ms. Runs of spaces become one. */
static void assert_table(const struct stat_row *rows, size_t count, const char *expected)
{
	struct stat_table table = { .elapsed_ns = 250 * MS };
	struct buf text = { 0 }, words = { 0 };

	vec_push(&table.rows, row("task-clock", 500 * MS, 100));
	table.rows.items->is_clock = true;
	for (size_t i = 0; i < count; i++)
		vec_push(&table.rows, rows[i]);
	stat_table_format(&table, &text);
	for (size_t i = 1; i < text.len; i++) {
		if (text.data[i] != ' ' || !strchr(" \n", text.data[i - 1]))
			buf_add_char(&words, text.data[i]);
	}

	char *whole = xasprintf(
		"500.00 msec task-clock # 2.000 CPUs utilized\n%s\n0.250000 seconds time elapsed\n",
		expected);
	assert_str_is(buf_str(&words), whole);
	free(whole);
	buf_deinit(&text);
	buf_deinit(&words);
	vec_deinit(&table.rows);
}

static void scaling_does_not_overflow(void **state)
{
	assert_true(reading_scaled((struct reading){ 300, 1000, 250 }) == 1200);
	assert_true(reading_scaled((struct reading){ 300, 1000, 1001 }) == 300);
	assert_true(reading_scaled((struct reading){ UINT64_C(1) << 50, UINT64_C(1) << 50,
						     UINT64_C(1) << 49 }) == 0x1p51);
}

static void ratios_are_of_scaled_counts(void **state)
{
	const struct stat_row rows[] = {
		row("cycles", 750000000, 50),     row("instructions", 3000000000, 100),
		row("cache-misses", 500, 25),     row("cache-references", 20000, 50),
		row("LLC-load-misses", 125, 100), row("LLC-loads", 1000, 100),
	};

	assert_table(
		rows, ARRAY_LEN(rows),
		"1,500,000,000 cycles # 3.000 GHz (scaled from 50.0% of the time)\n"
		"3,000,000,000 instructions # 2.00 per cycle\n"
		"2,000 cache-misses # 5.00% of cache-references (scaled from 25.0% of the time)\n"
		"40,000 cache-references # 80.000 K/sec (scaled from 50.0% of the time)\n"
		"125 LLC-load-misses # 12.50% of LLC-loads\n"
		"1,000 LLC-loads # 2.000 K/sec\n");
}

static void no_ratio_without_a_fit_divisor(void **state)
{
	struct stat_row rows[] = {
		row("branch-misses", 10, 100), row("branches", 0, 0),
		row("cache-misses", 20, 100),  row("cache-references", 40, 100),
		row("instructions", 30, 100),  row("cycles", 0, 100),
	};

	rows[3].levels = 1;
	rows[5].problem = "not supported";
	assert_table(rows, ARRAY_LEN(rows),
		     "10 branch-misses # 20.000 /sec\n"
		     "<not counted> branches\n"
		     "20 cache-misses # 40.000 /sec\n"
		     "40 cache-references # 80.000 /sec\n"
		     "30 instructions # 60.000 /sec\n"
		     "<not supported> cycles\n");
}

static void a_pmus_own_unit_is_used(void **state)
{
	struct stat_row energy = { .label = "energy-pkg",
				   .reading = { 6000, 1, 1 },
				   .event = { 9, 2 },
				   .scale = 0.00025,
				   .unit = "Joules" };

	assert_table(&energy, 1, "1.50 Joules energy-pkg\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scaling_does_not_overflow),
		cmocka_unit_test(ratios_are_of_scaled_counts),
		cmocka_unit_test(no_ratio_without_a_fit_divisor),
		cmocka_unit_test(a_pmus_own_unit_is_used),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
