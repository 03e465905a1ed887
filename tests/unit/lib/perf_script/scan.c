/* The short cuts of reading perf's text, each against the plain way. */
#include "tests/unit/unit.h"

#include "lib/perf_script/header.h"
#include "lib/perf_script/scan.h"

#define LINES_MAX 64

/* Lines of frames, some of them damaged, with no byte to spare after them: ASan sees a stray read.
 */
static struct str random_lines(uint64_t *seed)
{
	static const char bytes[] = "\t\t\n  +0x9aFgG@`/:\x80\xb0";
	struct buf text = { 0 };

	for (uint32_t lines = 1 + random_below(seed, 12); lines--;) {
		int name_len = (int)random_below(seed, 140);
		int digits = (int)random_below(seed, 18);
		uint32_t address = random_below(seed, 1U << random_below(seed, 31));

		buf_printf(&text, "\t%16x %0*d+0x%.*s%s\n", address, name_len, 0, digits,
			   "0123456789abcdefABCDEF", address % 8 ? " (/lib/libstdc++.so)" : "");
	}
	for (uint32_t damage = random_below(seed, 12); damage--;) {
		size_t at = random_below(seed, text.len - 1);

		text.data[at] = PICK(seed, bytes);
	}
	return (struct str){ xreallocarray(text.data, text.len, 1), text.len };
}

static void check_scanner(const struct scanner *scanner, struct str lines, uint64_t *seed)
{
	const struct scanner *plain = &scanner_portable;
	struct line_shape shapes[LINES_MAX], expected[LINES_MAX];
	size_t len = plain->chain_len(lines), max = 1 + random_below(seed, LINES_MAX);
	size_t count = plain->measure(lines, len, expected, max);

	assert_int_equal(scanner->chain_len(lines), len);
	assert_int_equal(scanner->measure(lines, len, shapes, max), count);
	assert_memory_equal(shapes, expected, count * sizeof(*shapes));

	struct fingerprint print = scanner->fingerprint(lines), same = plain->fingerprint(lines);
	assert_memory_equal(&print, &same, sizeof(print));

	size_t shared = random_below(seed, lines.len);
	char *copy = memcpy(xmalloc(lines.len), lines.ptr, lines.len);
	struct str other = { copy, lines.len };

	copy[lines.len - shared - 1] ^= 1;
	assert_int_equal(scanner->common_suffix(lines, other), shared);
	assert_int_equal(scanner->common_suffix(lines, str_skip(other, lines.len - shared)),
			 shared);
	assert_int_not_equal(scanner->fingerprint(other).low, print.low);
	assert_int_not_equal(scanner->fingerprint(other).high, print.high);
	free(copy);
}

static void every_scanner_agrees_with_the_portable_one(void **state)
{
	assert_true(scanner_choose()->is_supported());
	for (const struct scanner *const *scanner = scanners; *scanner; scanner++) {
		if (!(*scanner)->is_supported()) {
			print_message("this processor has no %s\n", (*scanner)->name);
			continue;
		}
		for (uint64_t seed = 0, round = 0; round < 20000; round++) {
			struct str lines = random_lines(&seed);

			check_scanner(*scanner, lines, &seed);
			free((char *)lines.ptr);
		}
	}
}

static void a_shape_marks_the_digits_of_the_offset(void **state)
{
	struct str lines = STR("\t          401000 operator++0x1f (/app)\n"
			       "\t         40 1000 f+0x1f (/app)\n");
	struct line_shape shapes[2];

	assert_int_equal(scanner_portable.measure(lines, lines.len, shapes, 2), 2);
	assert_int_equal(shapes[0].len, 40);
	assert_int_equal(shapes[0].digits_start, 30);
	assert_int_equal(shapes[0].digits_end, 32);
	assert_int_equal(shapes[1].digits_start, 0);
}

static void assert_same_sample(const struct sample *a, const struct sample *b)
{
	assert_int_equal(a->fields, b->fields);
	assert_true(str_equal(a->comm, b->comm) && str_equal(a->event, b->event));
	assert_int_equal(a->pid, b->pid);
	assert_int_equal(a->tid, b->tid);
	assert_int_equal(a->cpu, b->cpu);
	assert_int_equal(a->time_ns, b->time_ns);
	assert_int_equal(a->period, b->period);
}

/* Changes a few bytes of the model at a time. Returns how many of those lines took the short cut.
 */
static size_t check_headers_like(struct str model)
{
	static const char bytes[] = "0123456789012345678901234567890123456789 /:.-a\xb5";
	struct header_memo memo = { 0 };
	struct header header, expected;
	struct buf line = { 0 };
	size_t taken = 0;

	assert_true(header_parse(model, NO_USUAL_FIELDS, &header));
	header_remember(&memo, model, &header);
	for (uint64_t seed = 0, round = 0; round < 5000; round++) {
		line.len = 0;
		buf_add(&line, model);
		for (uint32_t changes = random_below(&seed, 4); changes--;) {
			size_t at = random_below(&seed, line.len);

			line.data[at] = PICK(&seed, bytes);
		}
		if (!header_parse_digits(buf_str(&line), &memo, &header))
			continue;
		assert_true(header_parse(buf_str(&line), memo.sample.fields, &expected));
		assert_same_sample(&header.sample, &expected.sample);
		taken++;
	}
	buf_deinit(&line);
	buf_deinit(&memo.line);
	return taken;
}

static void a_header_read_by_its_columns_is_the_same(void **state)
{
	assert_true(check_headers_like(STR("app 22873  1754.440135:    1003009 cpu-clock:")) >
		    1500);
	assert_true(check_headers_like(
			    STR("job 12 4100/4101 [003] 9.123456789:  999999999 r01c2:u:")) > 1500);
	assert_true(check_headers_like(STR("swapper     0 [001] 77.000001: cycles:")) > 1500);
	assert_int_equal(check_headers_like(STR("app    -1/-1    77.000001: cycles:")), 0);
	assert_int_equal(check_headers_like(STR("app 12345 77.000001: 3000000000 cycles:")), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_scanner_agrees_with_the_portable_one),
		cmocka_unit_test(a_shape_marks_the_digits_of_the_offset),
		cmocka_unit_test(a_header_read_by_its_columns_is_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
