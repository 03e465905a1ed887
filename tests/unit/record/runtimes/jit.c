/* The parts of naming generated code: its table, its two formats, its frames and the backlog. */
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/io/fd.h"
#include "record/runtimes/jit/dump.h"
#include "record/runtimes/jit/frames.h"
#include "record/runtimes/jit/perf_map.h"
#include "record/session/backlog.h"

static struct str name_at(const struct jit_table *table, uint64_t addr, uint64_t time_ns)
{
	const struct jit_function *function = jit_table_find(table, addr, time_ns);

	return function ? strtab_get(&table->names, function->name) : STR("");
}

static const struct jit_function *find_slowly(const struct jit_table *table, uint64_t addr,
					      uint64_t time_ns)
{
	const struct jit_function *best = NULL;

	vec_foreach (function, &table->functions) {
		if (addr - function->start < function->size &&
		    (!best || function->since_ns <= time_ns ||
		     function->since_ns == best->since_ns))
			best = function;
	}
	return best;
}

static void table_agrees_with_a_plain_search(void **state)
{
	struct jit_table table = { 0 };
	uint64_t seed = 1;

	for (uint64_t i = 0; i < 600; i++)
		jit_table_add(&table,
			      (struct jit_function){
				      .start = random_below(&seed, 1 << 18),
				      .size = random_below(&seed, 2 << random_below(&seed, 14)),
				      .since_ns = i / 3 });
	for (int i = 0; i < 5000; i++) {
		uint64_t addr = random_below(&seed, 1 << 18), time_ns = random_below(&seed, 220);

		assert_ptr_equal(jit_table_find(&table, addr, time_ns),
				 find_slowly(&table, addr, time_ns));
	}
	jit_table_add(&table, (struct jit_function){ .start = 1, .size = UINT64_MAX });
	assert_ptr_equal(jit_table_find(&table, UINT64_MAX, JIT_TIME_LAST),
			 &vec_last(&table.functions));
	jit_table_deinit(&table);
}

static void append(int fd, struct str bytes)
{
	assert_true(lseek(fd, 0, SEEK_END) >= 0);
	assert_int_equal(fd_write_all(fd, bytes), 0);
}

static void map_is_followed_as_it_grows_and_is_rewritten(void **state)
{
	struct perf_map map = { .fd = memfd_create("map", 0) };

	append(map.fd, STR("1000 10 first\n1000 10 sec"));
	assert_true(perf_map_read(&map, 0, UINT64_MAX));
	assert_str_is(name_at(&map.table, 0x100f, 50), "first");
	assert_str_is(name_at(&map.table, 0x1010, 50), "");
	append(map.fd, STR("ond\n"));
	perf_map_read(&map, 100, UINT64_MAX);
	assert_str_is(name_at(&map.table, 0x1000, 50), "first");
	assert_str_is(name_at(&map.table, 0x1000, 150), "second");

	assert_int_equal(ftruncate(map.fd, 0), 0);
	append(map.fd, STR("2000 10 a longer name than all the rest\n1000 10 second\n3000 1 last"));
	perf_map_read(&map, 200, UINT64_MAX);
	perf_map_finish(&map, 200);
	assert_str_is(name_at(&map.table, 0x2000, 50), "a longer name than all the rest");
	assert_str_is(name_at(&map.table, 0x3000, 50), "last");
	assert_int_equal(map.table.functions.count, 4);
	assert_int_equal(map.bad_lines, 0);
	perf_map_deinit(&map);
}

/* A big-endian dump: a header, lines at V8's skewed addresses, and a function at 0x1000. */
#define U32(last) "\0\0\0" last
#define U64(high, last) "\0\0\0\0\0\0" high last
#define ZERO U64("\0", "\0")
#define START U64("\x10", "\0")
#define HEADER "JiTD" U32("\1") U32("\x28") U32("\0") "\xde\xad\xbe\xef" U32("\1") ZERO ZERO
#define LINE(offset, line, file) U64("\x10", offset) U32(line) U32("\0") file "\0"
#define LINES_HEAD U32("\2") U32("\x44") U64("\0", "\x63") START U64("\0", "\2")
#define LINES LINES_HEAD LINE("\x41", "\7", "s") LINE("\x42", "\x08", "\xff")
#define LOAD U32("\0") U32("\x3e") U64("\0", "\x64") ZERO START START U64("\0", "\4") ZERO "f\0code"

static void dump_is_read_byte_by_byte_in_the_other_order(void **state)
{
	struct dump dump = { .fd = memfd_create("dump", 0) };
	struct str file = STR("");

	for (struct str rest = STR(HEADER LINES LOAD); rest.len; rest = str_skip(rest, 1)) {
		assert_int_equal(dump.table.functions.count, 0);
		append(dump.fd, str_take(rest, 1));
		assert_true(dump_read(&dump, 0, UINT64_MAX));
	}

	const struct jit_function *function = jit_table_find(&dump.table, 0x1003, 100);
	assert_str_is(name_at(&dump.table, 0x1003, 100), "f");
	assert_int_equal(dump.last_ns, 100);
	assert_str_is(dump_code(&dump, function), "code");
	assert_int_equal(dump_line(&dump, function, 0, &file), 0);
	assert_int_equal(dump_line(&dump, function, 1, &file), 7);
	assert_int_equal(dump_line(&dump, function, 3, &file), 8);
	assert_str_is(file, "s");
	dump_deinit(&dump);
}

static void damaged_dump_gives_only_what_is_in_it(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 300; round++) {
		struct dump dump = { .fd = memfd_create("dump", 0) };
		char bytes[] = HEADER LINES LOAD LINES LOAD;
		struct str file = STR("");

		bytes[random_below(&seed, sizeof(bytes))] = (char)random_below(&seed, 256);
		append(dump.fd, (struct str){ bytes, sizeof(bytes) - 1 });
		assert_true(dump_read(&dump, 0, UINT64_MAX));
		assert_in_range(dump.table.functions.count, 0, 2);
		vec_foreach (function, &dump.table.functions) {
			assert_true(dump_code(&dump, function).len < sizeof(bytes));
			dump_line(&dump, function, 1, &file);
			assert_true(file.len < sizeof(bytes));
		}
		dump_deinit(&dump);
	}
}

static void put(int fd, off_t offset, struct str bytes)
{
	assert_int_equal(pwrite(fd, bytes.ptr, bytes.len, offset), bytes.len);
}

#define HUGE "\x10\0\0\0"
#define HUGE_SIZE ((off_t)256 << 20)
#define HUGE_LINES U32("\2") HUGE ZERO START U32("\0") HUGE
#define HUGE_LOAD U32("\0") HUGE ZERO ZERO START START U32("\0") "\x0f\0\0\0" ZERO

static void holes_in_huge_records_are_not_read(void **state)
{
	static char name[200000];
	struct dump dump = { .fd = memfd_create("dump", 0) };
	off_t offset = STR(HEADER).len;
	struct str file;

	put(dump.fd, 0, STR(HEADER));
	for (int i = 0; i < 4; i++, offset += 2 * HUGE_SIZE) {
		put(dump.fd, offset, STR(HUGE_LINES));
		put(dump.fd, offset + HUGE_SIZE, STR(HUGE_LOAD "f"));
	}
	memset(name, 'g', sizeof(name) - 1);
	append(dump.fd, str_from(name));
	assert_true(dump_read(&dump, 0, 1 << 20));
	assert_int_equal(dump.table.functions.count, 3);
	assert_int_equal(ftruncate(dump.fd, offset), 0);
	assert_true(dump_read(&dump, 0, 1 << 20));
	assert_int_equal(name_at(&dump.table, 0x1000, 0).len, sizeof(name));
	assert_int_equal(dump_code(&dump, dump.table.functions.items).len, 0);
	assert_int_equal(dump_line(&dump, dump.table.functions.items, 0, &file), 0);
	assert_in_range(dump.window.capacity, 0, 1 << 20);
	dump_deinit(&dump);
}

#define WORDS(done, next)                 \
	frames_words_pushed(&arch_x86_64, \
			    &(struct code_view){ .before = STR(done), .after = STR(next) })

static void prologues_and_epilogues_have_no_frame_yet(void **state)
{
	/* HotSpot: the stack check, the push, the move, and the poll before the return. */
	assert_int_equal(WORDS("", "\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x8b\xec"), 0);
	assert_int_equal(WORDS("\x55", "\x48\x8b\xec\x48\x83\xec\x10"), 1);
	assert_int_equal(WORDS("\x55\x48\x8b\xec", "\x48\x83\xec\x10\x8b\xc6"), FRAME_IS_SET_UP);
	assert_int_equal(WORDS("", "\x48\x83\xc4\x10\x5d\xc3"), FRAME_IS_SET_UP);
	assert_int_equal(WORDS("\x5d", "\x49\x3b\xa7\x40\x03\0\0\x0f\x87\1\0\0\0\xc3"), 0);
	assert_int_equal(WORDS("", "\x48\x89\x6c\x24\x10\x48\x8b\xec"), 3);
	/* V8's return, the end of a function before another, and CPython's call. */
	assert_int_equal(WORDS("\x48\x8b\xe5\x5d", "\x48\x83\xf9\x02\x7f\x03\x41\x5a"), 0);
	assert_int_equal(WORDS("", "\x5d\xc3\x55\x48\x89\xe5"), FRAME_IS_SET_UP);
	assert_int_equal(WORDS("", "\xff\xd1\x48\x83\xc4\x08\xc3"), 1);
}

static void pass_batches_through(struct backlog *backlog)
{
	uint32_t pushed = 0, popped = 0;
	uint64_t seed = 1;

	while (popped < 400) {
		struct batch *batch;

		if (pushed < 400 && random_below(&seed, 2)) {
			batch = xcalloc(1, sizeof(*batch));
			vec_push(&batch->samples, (struct queued_sample){ .pid = pushed });
			vec_extend(&batch->frames, (size_t)pushed % 7);
			backlog_push(backlog, batch);
			pushed++;
		} else if ((batch = backlog_pop(backlog))) {
			assert_int_equal(batch->frames.count, popped % 7);
			assert_int_equal(batch->samples.items[0].pid, popped++);
			batch_destroy(batch);
		} else {
			assert_int_equal(popped, pushed);
		}
	}
}

static int frame_size_in_table(const struct arch *arch, uint64_t offset)
{
	/* For 32 bytes of code from offset 1, the table itself being at 32; a frame from 2 bytes
	 * on. */
	struct {
		uint32_t cie_len, cie_id;
		uint8_t cie[12];
		uint32_t fde_len, to_cie;
		int32_t start, len;
		uint8_t fde[4];
	} __attribute__((packed)) table = {
		16,
		0,
		{ 1, 'z', 'R', 0, 1, 0x7c, arch->ra_reg, 1, 0x1b, 0x0c, arch->sp_reg, 0 },
		16,
		24,
		1 - (32 + 28),
		32,
		{ 0, 0x42, 0x0e, 16 },
	};
	struct arena arena = { 0 };
	struct rule rule = frames_rule_from_table(
		arch, (struct str){ (const char *)&table, sizeof(table) }, 32, offset, &arena);

	arena_deinit(&arena);
	return rule.kind == RULE_NONE ? -1 : rule.cfa_offset;
}

static void odd_start_in_a_table_marks_thumb_code(void **state)
{
	assert_int_equal(frame_size_in_table(&arch_arm, 0), 0);
	assert_int_equal(frame_size_in_table(&arch_arm, 2), 16);
	assert_int_equal(frame_size_in_table(&arch_arm, 32), -1);
}

static void backlog_keeps_its_order_with_a_disk_and_without(void **state)
{
	struct backlog backlog = { .memory_limit = 1 };

	pass_batches_through(&backlog);
	assert_true(backlog.has_file && !backlog.failure);
	backlog_deinit(&backlog);

	setenv("TMPDIR", "/dev/null", 1);
	backlog = (struct backlog){ .memory_limit = 1 };
	pass_batches_through(&backlog);
	assert_true(backlog.failure);
	backlog_deinit(&backlog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_agrees_with_a_plain_search),
		cmocka_unit_test(map_is_followed_as_it_grows_and_is_rewritten),
		cmocka_unit_test(dump_is_read_byte_by_byte_in_the_other_order),
		cmocka_unit_test(damaged_dump_gives_only_what_is_in_it),
		cmocka_unit_test(holes_in_huge_records_are_not_read),
		cmocka_unit_test(prologues_and_epilogues_have_no_frame_yet),
		cmocka_unit_test(odd_start_in_a_table_marks_thumb_code),
		cmocka_unit_test(backlog_keeps_its_order_with_a_disk_and_without),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
