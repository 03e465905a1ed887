#include "record/runtimes/jit/dump.h"

#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"

#define MAGIC 0x4A695444
#define HEADER_SIZE 40
#define FLAG_CPU_COUNTER 1
/* V8 fills the header's padding with this. */
#define V8_PADDING 0xDEADBEEF
/* V8 and LLVM add the size of an ELF header to the addresses of lines, for perf inject's sake. */
#define LINES_SKEW 0x40

#define RECORD_HEADER_SIZE 16
#define RECORD_SIZE_MAX ((uint32_t)256 << 20)
/* Code, lines and unwinding tables are read again for each address, and may be all holes. */
#define DETAIL_SIZE_MAX ((uint32_t)4 << 20)
#define WINDOW_SIZE STEP_SIZE(64 << 10)
/* A header that is older than this at the first record was dated by another clock. */
#define HEADER_AGE_MAX_NS (60 * NS_PER_S)

/* Before the name in a record of code. */
#define LOAD_FIELDS_SIZE 40

enum record_kind {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_LINES,
	RECORD_CLOSE,
	RECORD_UNWINDING,
};

struct record {
	uint32_t kind, size;
	uint64_t time_ns;
	struct cursor body; /* or its start */
};

void dump_deinit(struct dump *dump)
{
	if (dump->fd >= 0)
		close(dump->fd);
	jit_table_deinit(&dump->table);
	buf_deinit(&dump->window);
}

/* A cursor on that many bytes of the file, which has failed if they are not all there yet. */
static struct cursor bytes_at(struct dump *dump, uint64_t offset, size_t len, size_t read_ahead)
{
	struct buf *window = &dump->window;

	if (offset < dump->window_offset || offset + len > dump->window_offset + window->len) {
		size_t wanted = len > read_ahead ? len : read_ahead;

		window->len = 0;

		ssize_t got = pread(dump->fd, buf_reserve(window, wanted), wanted, (off_t)offset);
		window->len = got > 0 ? (size_t)got : 0;
		dump->window_offset = offset;
	}

	struct cursor cur = { .rest = str_skip(buf_str(window), offset - dump->window_offset),
			      .swap = dump->swap };
	cur.rest = cursor_bytes(&cur, len);
	return cur;
}

static void note_damage(struct dump *dump)
{
	dump->is_closed = true;
	dump->damage_offset = dump->offset;
}

/* Reads all but the body. False if that is not there, or its size cannot be. */
static bool header_at(struct dump *dump, uint64_t offset, size_t read_ahead, struct record *ret)
{
	struct cursor cur = bytes_at(dump, offset, RECORD_HEADER_SIZE, read_ahead);

	ret->kind = cursor_u32(&cur);
	ret->size = cursor_u32(&cur);
	ret->time_ns = cursor_u64(&cur);
	if (cur.failed)
		return false;
	if (ret->size < RECORD_HEADER_SIZE || ret->size > RECORD_SIZE_MAX) {
		/* Zeros are room that the writer has made and not yet filled. */
		if (ret->size || ret->kind || ret->time_ns)
			note_damage(dump);
		return false;
	}
	return true;
}

/* False if it is not all there, or is too large. */
static bool detail_at(struct dump *dump, uint64_t offset, struct record *ret)
{
	if (!offset || !header_at(dump, offset, 0, ret) || ret->size > DETAIL_SIZE_MAX)
		return false;
	ret->body = bytes_at(dump, offset + RECORD_HEADER_SIZE, ret->size - RECORD_HEADER_SIZE, 0);
	return !ret->body.failed;
}

/* False if it is not all there. Of a large one, reads only to the end of the name, or of a hole. */
static bool next_record(struct dump *dump, struct record *ret)
{
	if (!header_at(dump, dump->offset, WINDOW_SIZE, ret))
		return false;

	size_t size = ret->size - RECORD_HEADER_SIZE;
	if (size > WINDOW_SIZE && bytes_at(dump, dump->offset + ret->size - 1, 1, 0).failed)
		return false;
	for (size_t len = LOAD_FIELDS_SIZE + WINDOW_SIZE;; len *= 2) {
		ret->body = bytes_at(dump, dump->offset + RECORD_HEADER_SIZE,
				     len < size ? len : size, WINDOW_SIZE);
		if (ret->body.failed || len >= size ||
		    str_find_char(str_skip(ret->body.rest, LOAD_FIELDS_SIZE), '\0'))
			return !ret->body.failed;
	}
}

static void read_header(struct dump *dump)
{
	struct cursor cur = bytes_at(dump, 0, HEADER_SIZE, 0);
	uint32_t magic = cursor_u32(&cur);

	if (cur.failed || !magic)
		return;
	cur.swap = dump->swap = magic == __builtin_bswap32(MAGIC);
	cursor_u32(&cur); /* the version */

	uint32_t size = cursor_u32(&cur);
	cursor_u32(&cur); /* the ELF machine */
	dump->is_from_v8 = cursor_u32(&cur) == V8_PADDING;
	cursor_u32(&cur); /* the pid */
	dump->header_ns = cursor_u64(&cur);
	if (cursor_u64(&cur) & FLAG_CPU_COUNTER)
		dump->clock = DUMP_CLOCK_UNRELATED;
	dump->is_closed = dump->is_foreign = (magic != MAGIC && !dump->swap) || size < HEADER_SIZE;
	dump->offset = size;
}

static uint64_t date_of(struct dump *dump, uint64_t time_ns, uint64_t since_ns)
{
	if (dump->clock == DUMP_CLOCK_UNRELATED)
		return since_ns;
	if (dump->clock == DUMP_CLOCK_SHIFTED && !dump->has_shift) {
		bool is_header_near = time_ns - dump->header_ns < HEADER_AGE_MAX_NS;

		dump->shift_ns = dump->mapped_ns - (is_header_near ? dump->header_ns : time_ns);
		dump->has_shift = true;
	}
	time_ns += dump->shift_ns;
	return (int64_t)time_ns < 0 ? 0 : time_ns;
}

static void add_load(struct dump *dump, struct record *record)
{
	struct jit_function function = { .since_ns = dump->last_ns };
	struct cursor *body = &record->body;

	cursor_items(body, 2, sizeof(uint64_t)); /* the pid, the tid and the address again */
	function.start = cursor_u64(body);
	function.size = cursor_u64(body);
	cursor_u64(body); /* its number */

	struct str name = cursor_cstr(body);
	if (body->failed)
		return;
	function.name = strtab_intern(&dump->table.names, name);

	uint64_t code_start = RECORD_HEADER_SIZE + LOAD_FIELDS_SIZE + name.len + 1;
	if (function.size <= record->size - code_start && function.size <= DETAIL_SIZE_MAX)
		function.code_offset = dump->offset + code_start;
	if (dump->lines_addr == function.start)
		function.lines_offset = dump->lines_offset;
	function.unwinding_offset = dump->unwinding_offset;
	dump->lines_offset = dump->unwinding_offset = 0;
	jit_table_add(&dump->table, function);
}

static void add_move(struct dump *dump, struct cursor *body)
{
	cursor_items(body, 2, sizeof(uint64_t)); /* the pid, the tid and the new address again */

	uint64_t from = cursor_u64(body), to = cursor_u64(body);
	const struct jit_function *old = jit_table_find(&dump->table, from, JIT_TIME_LAST);
	if (body->failed || !old)
		return;

	struct jit_function moved = *old;
	moved.start = to;
	moved.since_ns = dump->last_ns;
	jit_table_add(&dump->table, moved);
}

static void add_record(struct dump *dump, struct record *record)
{
	if (record->kind == RECORD_LOAD) {
		add_load(dump, record);
	} else if (record->kind == RECORD_MOVE) {
		add_move(dump, &record->body);
	} else if (record->kind == RECORD_LINES) {
		dump->lines_addr = cursor_u64(&record->body);
		dump->lines_offset = dump->offset;
	} else if (record->kind == RECORD_UNWINDING) {
		dump->unwinding_offset = dump->offset;
	}
	dump->is_closed = record->kind == RECORD_CLOSE;
	if (record->body.failed)
		note_damage(dump);
}

bool dump_read(struct dump *dump, uint64_t since_ns, uint64_t limit)
{
	struct record record;

	if (dump->fd < 0)
		return true;
	dump->window.len = 0;
	if (!dump->offset)
		read_header(dump);
	for (uint64_t done = 0; dump->offset && !dump->is_closed && next_record(dump, &record);) {
		if (done >= limit)
			return false;
		done += RECORD_HEADER_SIZE + record.body.rest.len;

		uint64_t time_ns = date_of(dump, record.time_ns, since_ns);
		if (time_ns > dump->last_ns && record.kind <= RECORD_MOVE)
			dump->last_ns = time_ns;
		add_record(dump, &record);
		dump->offset += record.size;
	}
	return true;
}

struct str dump_code(struct dump *dump, const struct jit_function *function)
{
	return function->code_offset ? bytes_at(dump, function->code_offset, function->size, 0).rest
				     : STR("");
}

struct str dump_eh_frame(struct dump *dump, const struct jit_function *function)
{
	struct record record;

	if (!detail_at(dump, function->unwinding_offset, &record))
		return STR("");

	uint64_t size = cursor_u64(&record.body), table_size = cursor_u64(&record.body);
	cursor_u64(&record.body); /* how much of it is in the process's memory */

	struct cursor data = { .rest = cursor_bytes(&record.body, size) };
	if (table_size >= data.rest.len)
		return STR("");

	/* The specification puts the search table first, and real writers put it last. */
	struct str both = data.rest;
	bool starts_with_cie = cursor_u32(&data) && !cursor_u32(&data);
	return starts_with_cie ? str_take(both, size - table_size) : str_skip(both, table_size);
}

unsigned dump_line(struct dump *dump, const struct jit_function *function, uint64_t offset,
		   struct str *file)
{
	struct record record;
	unsigned found = 0;
	uint64_t found_offset = 0;

	if (!detail_at(dump, function->lines_offset, &record))
		return 0;

	uint64_t start = cursor_u64(&record.body), count = cursor_u64(&record.body);
	struct cursor first = record.body;
	struct str name = STR("");
	if (dump->is_from_v8 || cursor_u64(&first) == start + LINES_SKEW)
		start += LINES_SKEW;
	while (count--) {
		uint64_t entry_offset = cursor_u64(&record.body) - start;
		unsigned line = cursor_u32(&record.body);

		cursor_u32(&record.body); /* the column */

		struct str own_name = cursor_cstr(&record.body);
		if (record.body.failed)
			break;
		/* This one stands for the name before. */
		if (!str_equal(own_name, STR("\xff")))
			name = own_name;
		if (entry_offset <= offset && entry_offset >= found_offset) {
			found = line;
			found_offset = entry_offset;
			*file = name;
		}
	}
	return found;
}
