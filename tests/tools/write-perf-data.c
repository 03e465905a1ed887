/*
 * Writes perf.data of kinds that the test machine cannot record.
 *
 *   write-perf-data [big] [pipe] [lbr] [zstd] < SCRIPT
 *
 * There is one event, by default "cycles", and one process. Numbers in the script are hexadecimal:
 *
 *   arch NAME
 *   id user|kernel PATH BUILD_ID
 *   map user|kernel|MISC TIME START LEN OFFSET PATH
 *   sample TIME PERIOD WORD...    k, u and b start kernel frames, user frames and LBR entries
 *   round
 *   record TYPE MISC WORD...      any record; +N has 32 bits, and "ids" is the pid and the tid
 *   attr FIELD VALUE              sets a field of the event, from the table below
 *   name NAME                     of the event
 *   feature NUMBER                a header section of one word
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <zstd.h>

#include "lib/base/buf.h"
#include "lib/io/fd.h"

/* Above any real one, whose namespaces perf would look into. */
#define PID 5000000
#define ATTR_SIZE 112
#define FILE_HEADER_SIZE 104
#define STRING_SIZE 64

static bool is_big, is_pipe, has_lbr, is_packed;
static struct buf records, build_ids, features[64];

static struct {
	uint64_t type, config, sample_type, read_format, inherit, regs, id;
} attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
			  PERF_SAMPLE_CALLCHAIN };

static const struct {
	const char *name;
	uint64_t *value;
} attr_fields[] = {
	{ "type", &attr.type },
	{ "config", &attr.config },
	{ "sample_type", &attr.sample_type },
	{ "read_format", &attr.read_format },
	{ "inherit", &attr.inherit },
	{ "regs", &attr.regs },
	{ "id", &attr.id }, /* only in a pipe */
};

static void put(struct buf *out, uint64_t value, int size)
{
	for (int i = 0; i < size; i++)
		buf_add_char(out, (char)(value >> 8 * (is_big ? size - 1 - i : i)));
}

static void put_padded(struct buf *out, struct str text, size_t size)
{
	buf_add(out, text);
	for (size_t len = text.len; len < size; len++)
		buf_add_char(out, 0);
}

static void put_path(struct buf *out, struct str path)
{
	put_padded(out, path, path.len / 8 * 8 + 8);
}

static void put_string(struct buf *out, struct str text)
{
	put(out, STRING_SIZE, 4);
	put_padded(out, text, STRING_SIZE);
}

/* Empties the body. */
static void put_record(struct buf *out, uint32_t type, uint16_t misc, struct buf *body)
{
	put(out, type, 4);
	put(out, misc, 2);
	put(out, 8 + body->len, 2);
	buf_add(out, buf_str(body));
	buf_deinit(body);
}

static uint64_t take_number(struct str *line)
{
	uint64_t value = 0;

	if (!str_hex_to_u64(str_split(line, ' '), &value))
		abort();
	return value;
}

static uint16_t take_mode(struct str *line)
{
	if (str_cut_prefix(line, STR("kernel ")))
		return PERF_RECORD_MISC_KERNEL;
	if (str_cut_prefix(line, STR("user ")))
		return PERF_RECORD_MISC_USER;
	return (uint16_t)take_number(line);
}

static void put_ids(struct buf *out)
{
	put(out, PID, 4);
	put(out, PID, 4);
}

static void add_build_id(struct str line)
{
	uint16_t mode = take_mode(&line);
	struct str path = str_split(&line, ' ');
	struct buf body = { 0 };

	put(&body, UINT32_MAX, 4);
	for (size_t i = 0; i < 24; i++) {
		struct str pair = 2 * i < line.len ? str_take(str_skip(line, 2 * i), 2) : STR("0");

		put(&body, take_number(&pair), 1);
	}
	put_path(&body, path);
	put_record(&build_ids, 67, mode, &body);
}

static void add_map(struct str line)
{
	uint16_t mode = take_mode(&line);
	uint64_t time = take_number(&line);
	struct buf body = { 0 };

	put_ids(&body);
	for (int i = 0; i < 3; i++)
		put(&body, take_number(&line), 8);
	put_path(&body, line);
	put_ids(&body);
	put(&body, time, 8);
	put_record(&records, PERF_RECORD_MMAP, mode, &body);
}

static void add_sample(struct str line)
{
	uint64_t time = take_number(&line), period = take_number(&line), ip = 0;
	uint16_t mode = line.ptr[0] == 'k' ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	struct buf body = { 0 }, chain = { 0 }, branches = { 0 };

	while (line.len && !str_cut_prefix(&line, STR("b "))) {
		uint64_t word = str_cut_prefix(&line, STR("k "))   ? (uint64_t)PERF_CONTEXT_KERNEL
				: str_cut_prefix(&line, STR("u ")) ? (uint64_t)PERF_CONTEXT_USER
								   : take_number(&line);

		put(&chain, word, 8);
		ip = ip || word >= (uint64_t)PERF_CONTEXT_MAX ? ip : word;
	}
	for (uint64_t to = ip; line.len;) {
		uint64_t from = take_number(&line);

		put(&branches, from, 8);
		put(&branches, to, 8);
		put(&branches, 0, 8);
		to = from;
	}
	put(&body, ip, 8);
	put_ids(&body);
	put(&body, time, 8);
	put(&body, period, 8);
	put(&body, chain.len / 8, 8);
	buf_add(&body, buf_str(&chain));
	if (has_lbr)
		put(&body, branches.len / 24, 8);
	buf_add(&body, buf_str(&branches));
	put_record(&records, PERF_RECORD_SAMPLE, mode, &body);
	buf_deinit(&chain);
	buf_deinit(&branches);
}

static void add_record(struct str line)
{
	uint32_t type = (uint32_t)take_number(&line);
	uint16_t misc = (uint16_t)take_number(&line);
	struct buf body = { 0 };

	while (line.len) {
		if (str_cut_prefix(&line, STR("ids ")))
			put_ids(&body);
		else if (str_cut_prefix(&line, STR("+")))
			put(&body, take_number(&line), 4);
		else
			put(&body, take_number(&line), 8);
	}
	put_record(&records, type, misc, &body);
}

static void set_attr_field(struct str line)
{
	struct str name = str_split(&line, ' ');

	for (size_t i = 0; i < ARRAY_LEN(attr_fields); i++) {
		if (str_equal(name, str_from(attr_fields[i].name)))
			*attr_fields[i].value = take_number(&line);
	}
}

static void put_attr(struct buf *out)
{
	size_t start = out->len;

	put(out, attr.type, 4);
	put(out, ATTR_SIZE, 4);
	put(out, attr.config, 8);
	put(out, 1000, 8);
	put(out, attr.sample_type | (has_lbr ? PERF_SAMPLE_BRANCH_STACK : 0), 8);
	put(out, attr.read_format, 8);
	/* inherit is the 2nd of the bit fields, and sample_id_all the 19th. */
	put(out, attr.inherit << (is_big ? 63 - 1 : 1) | (uint64_t)1 << (is_big ? 63 - 18 : 18), 8);
	put_padded(out, STR(""), 24);
	put(out, has_lbr ? PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER : 0, 8);
	put(out, attr.regs, 8);
	put_padded(out, STR(""), ATTR_SIZE - (out->len - start));
}

static void put_event_name(struct buf *out, struct str name)
{
	put(out, 1, 4);
	put(out, ATTR_SIZE, 4);
	put_attr(out);
	put(out, 0, 4);
	put_string(out, name);
}

/* As perf does since 2025, in pieces so small that records straddle them. */
static void pack_records(void)
{
	char packed[1 << 16];
	struct str rest = { packed,
			    ZSTD_compress(packed, sizeof(packed), records.data, records.len, 1) };

	for (records.len = 0; rest.len;) {
		struct str piece = str_take(rest, rest.len < 13 ? rest.len : 13);
		struct buf body = { 0 };

		put(&body, piece.len, 8);
		put_padded(&body, piece, 16);
		put_record(&records, 83, 0, &body);
		rest = str_skip(rest, piece.len);
	}
}

static void put_pipe(struct buf *out)
{
	struct buf body = { 0 };

	put(out, 16, 8);
	put_attr(&body);
	if (attr.id)
		put(&body, attr.id, 8);
	put_record(out, 64, 0, &body);
	for (size_t i = 0; i < ARRAY_LEN(features); i++) {
		if (features[i].len) {
			put(&body, i, 8);
			buf_add(&body, buf_str(&features[i]));
			put_record(out, 80, 0, &body);
		}
	}
	buf_add(out, buf_str(&build_ids));
	buf_add(out, buf_str(&records));
}

static void put_file(struct buf *out)
{
	uint64_t data_offset = FILE_HEADER_SIZE + ATTR_SIZE + 16, mask = 0;

	buf_add(&features[2], buf_str(&build_ids));
	for (size_t i = 0; i < ARRAY_LEN(features); i++)
		mask |= (uint64_t)(features[i].len > 0) << i;

	uint64_t header[] = { FILE_HEADER_SIZE,
			      ATTR_SIZE + 16,
			      FILE_HEADER_SIZE,
			      ATTR_SIZE + 16,
			      data_offset,
			      records.len,
			      0,
			      0,
			      mask,
			      0,
			      0,
			      0 };
	for (size_t i = 0; i < ARRAY_LEN(header); i++)
		put(out, header[i], 8);
	put_attr(out);
	put_padded(out, STR(""), 16);
	buf_add(out, buf_str(&records));

	uint64_t offset = out->len + 16 * __builtin_popcountll(mask);
	for (size_t i = 0; i < ARRAY_LEN(features); offset += features[i++].len) {
		if (features[i].len) {
			put(out, offset, 8);
			put(out, features[i].len, 8);
		}
	}
	for (size_t i = 0; i < ARRAY_LEN(features); i++)
		buf_add(out, buf_str(&features[i]));
}

static void read_script(struct str script)
{
	struct buf body = { 0 };

	put_string(&features[3], STR("board"));
	put_ids(&body);
	put_path(&body, STR("app"));
	put_ids(&body);
	put(&body, 0, 8);
	put_record(&records, PERF_RECORD_COMM, 0, &body);
	while (script.len) {
		struct str line = str_trim(str_split(&script, '\n'));

		if (str_cut_prefix(&line, STR("arch ")))
			put_string(&features[6], line);
		else if (str_cut_prefix(&line, STR("id ")))
			add_build_id(line);
		else if (str_cut_prefix(&line, STR("map ")))
			add_map(line);
		else if (str_cut_prefix(&line, STR("sample ")))
			add_sample(line);
		else if (str_cut_prefix(&line, STR("record ")))
			add_record(line);
		else if (str_cut_prefix(&line, STR("attr ")))
			set_attr_field(line);
		else if (str_cut_prefix(&line, STR("name ")))
			put_event_name(&features[12], line);
		else if (str_cut_prefix(&line, STR("feature ")))
			put(&features[take_number(&line) % ARRAY_LEN(features)], 1, 8);
		else if (str_equal(line, STR("round")))
			put_record(&records, 68, 0, &body);
		else if (line.len)
			abort();
	}
}

int main(int argc, char **argv)
{
	static struct buf script, out;

	for (int i = 1; i < argc; i++) {
		is_big |= !strcmp(argv[i], "big");
		is_pipe |= !strcmp(argv[i], "pipe");
		has_lbr |= !strcmp(argv[i], "lbr");
		is_packed |= !strcmp(argv[i], "zstd");
	}
	if (read_whole_file("/dev/stdin", &script) < 0)
		return 1;
	read_script(buf_str(&script));
	if (is_packed)
		pack_records();
	put(&out, 0x32454c4946524550, 8);
	(is_pipe ? put_pipe : put_file)(&out);
	return fd_write_all(1, buf_str(&out)) < 0;
}
