/* Lines from files however they were saved, and telling what a file is. */
#include <zlib.h>
#include <zstd.h>

#include "lib/input/codec.h"
#include "lib/input/detect.h"
#include "lib/input/input.h"
#include "tests/unit/lib/memory_file.h"

static struct error err;

/* Gives the lines, each followed by a newline. Returns the last status. */
static int read_lines(struct str content, struct buf *lines)
{
	struct memory_file file;
	struct input in;
	struct str line;

	memory_file_init(&file, content);
	lines->len = 0;

	int status = input_open(&in, file.path, false, &err);
	if (status == 0) {
		while ((status = input_line(&in, &line, &err)) > 0) {
			buf_add(lines, line);
			buf_add_char(lines, '\n');
		}
	}
	input_close(&in);
	memory_file_deinit(&file);
	return status;
}

static void check_reads_as(struct str content, struct str expected)
{
	struct buf lines = { 0 };

	assert_int_equal(read_lines(content, &lines), 0);
	assert_true(str_equal(buf_str(&lines), expected));
	buf_deinit(&lines);
}

static void add_gzip_member(struct buf *buf, struct str text, int level, gz_header *header)
{
	z_stream zlib = { .next_in = (Bytef *)text.ptr, .avail_in = (uInt)text.len };

	assert_int_equal(
		deflateInit2(&zlib, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY),
		Z_OK);
	assert_int_equal(deflateSetHeader(&zlib, header), Z_OK);
	zlib.avail_out = (uInt)deflateBound(&zlib, text.len);
	zlib.next_out = (Bytef *)buf_reserve(buf, zlib.avail_out);
	assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
	buf->len += zlib.total_out;
	deflateEnd(&zlib);
}

static void add_gzip(struct buf *buf, struct str text)
{
	add_gzip_member(buf, text, 1, NULL);
}

static void add_zstd(struct buf *buf, struct str text)
{
	size_t bound = ZSTD_compressBound(text.len);
	size_t size = ZSTD_compress(buf_reserve(buf, bound), bound, text.ptr, text.len, 1);

	assert_false(ZSTD_isError(size));
	buf->len += size;
}

static void (*const compressors[])(struct buf *, struct str) = { add_gzip, add_zstd };

static void add_utf16(struct buf *buf, struct str text)
{
	while (text.len) {
		uint32_t c = utf8_next(&text);
		uint16_t pair[] = { 0xd800 + ((c - 0x10000) >> 10),
				    c < 0x10000 ? c : 0xdc00 + (c & 0x3ff) };

		for (int i = c < 0x10000; i < 2; i++) {
			buf_add_char(buf, (char)pair[i]);
			buf_add_char(buf, (char)(pair[i] >> 8));
		}
	}
}

/* Several reads long, with lines both shorter and longer than one. */
static void add_random_lines(struct buf *text, uint64_t *seed)
{
	static const char *const characters[] = { "a", "é", "€", "😀" };

	buf_add(text, STR("first\n"));
	while (text->len < 600000) {
		for (uint32_t n = random_below(seed, random_below(seed, 300) ? 50 : 90000); n; n--)
			buf_add(text, str_from(PICK(seed, characters)));
		buf_add_char(text, '\n');
	}
}

static void every_encoding_gives_the_same_lines(void **state)
{
	struct buf text = { 0 }, saved = { 0 }, packed = { 0 };

	for (uint64_t round = 0; round < 4; round++) {
		uint64_t seed = round;

		text.len = saved.len = 0;
		add_random_lines(&text, &seed);
		check_reads_as(buf_str(&text), buf_str(&text));
		buf_add_replacing(&saved, buf_str(&text), '\n', '\r');
		check_reads_as(buf_str(&saved), buf_str(&text));

		saved.len = 0;
		add_utf16(&saved, STR(UTF8_BOM));
		add_utf16(&saved, buf_str(&text));
		check_reads_as(buf_str(&saved), buf_str(&text));

		/* As two files joined with cat, cut at any byte. */
		size_t cut = random_below(&seed, (uint32_t)saved.len);
		packed.len = 0;
		compressors[round / 2](&packed, str_take(buf_str(&saved), cut));
		compressors[round / 2](&packed, str_skip(buf_str(&saved), cut));
		check_reads_as(buf_str(&packed), buf_str(&text));
	}
	buf_deinit(&text);
	buf_deinit(&saved);
	buf_deinit(&packed);
}

static void marks_and_line_ends_are_not_text(void **state)
{
	check_reads_as(STR(UTF8_BOM "a \r\n" UTF8_BOM "b\t\n\nc"), STR("a\nb\n\nc\n"));
	check_reads_as(STR("\xfe\xff\0a\0\n"), STR("a\n"));
	check_reads_as(STR("a"), STR("a\n"));
	check_reads_as(STR(""), STR(""));
}

static void a_stream_cut_at_any_byte_is_an_error(void **state)
{
	struct buf packed = { 0 }, lines = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(compressors); i++) {
		packed.len = 0;
		compressors[i](&packed, STR("main;work 1\nmain;work;more 2\n"));
		for (size_t len = 4; len < packed.len; len++) {
			assert_int_equal(read_lines(str_take(buf_str(&packed), len), &lines), -1);
			assert_contains(err.text, "cut short");
		}
		buf_add(&packed, STR("more text\n"));
		assert_int_equal(read_lines(buf_str(&packed), &lines), -1);
		assert_contains(err.text, "damaged");
	}
	buf_deinit(&packed);
	buf_deinit(&lines);
}

/* As a stream does, but the bytes come `step` at a time, and at most `room` go out at once. */
static int gunzip_in_steps(struct str packed, size_t step, size_t room, struct buf *text)
{
	void *gzip = codec_gzip.create(packed);
	struct str source = str_take(packed, 0);
	int may_end = 0;

	for (text->len = 0; may_end >= 0;) {
		char *start = buf_reserve(text, room);
		struct codec_sink sink = { start, start + room };
		size_t before = source.len, left = str_end(packed) - str_end(source);
		int status = codec_gzip.decode(gzip, &source, &sink, &err);

		text->len += sink.next - start;
		if (status < 0 || sink.next > start || source.len < before)
			may_end = status;
		else if (left)
			source.len += step < left ? step : left;
		else
			break;
	}
	codec_gzip.destroy(gzip);
	return may_end;
}

/* A pipe may end a read anywhere, and bgzip has a header every few kilobytes. */
static void gzip_members_may_come_in_any_pieces(void **state)
{
	struct buf packed = { 0 }, expected = { 0 }, text = { 0 };

	for (int fields = 0; fields < 48; fields++) {
		gz_header header = { .extra = fields & 1 ? (Bytef *)"BC\2\0ab" : NULL,
				     .extra_len = 6,
				     .name = fields & 2 ? (Bytef *)"perf.txt" : NULL,
				     .comment = fields & 4 ? (Bytef *)"a comment" : NULL,
				     .hcrc = fields & 8 };
		size_t start = expected.len;

		for (int line = 0; line < fields % 7 * 5; line++)
			buf_printf(&expected, "main;work%d %d\n", line, fields);
		add_gzip_member(&packed, str_skip(buf_str(&expected), start), fields / 16, &header);
		buf_add(&packed, str_take(STR("\0\0"), fields % 3));
	}
	for (size_t step = 1; step < 40; step++) {
		for (size_t room = 4; room < 5000; room *= 3) {
			assert_int_equal(gunzip_in_steps(buf_str(&packed), step, room, &text), 1);
			assert_true(str_equal(buf_str(&text), buf_str(&expected)));
		}
	}
	buf_deinit(&packed);
	buf_deinit(&expected);
	buf_deinit(&text);
}

static void a_wrong_gzip_trailer_or_a_stray_byte_is_damage(void **state)
{
	struct buf packed = { 0 }, lines = { 0 };

	add_gzip(&packed, STR("main;work 1\n"));
	for (size_t at = packed.len - 8; at < packed.len; at++) {
		packed.data[at] ^= 1;
		assert_int_equal(read_lines(buf_str(&packed), &lines), -1);
		assert_contains(err.text, "damaged (incorrect data check)");
		packed.data[at] ^= 1;
	}
	buf_add_char(&packed, '\n');
	assert_int_equal(read_lines(buf_str(&packed), &lines), -1);
	assert_contains(err.text, "damaged (incorrect header check)");
	buf_deinit(&packed);
	buf_deinit(&lines);
}

static void looking_ahead_at_too_long_a_line_keeps_the_lines_at_hand(void **state)
{
	struct memory_file file;
	struct input in;

	memory_file_init(&file, STR("first\nsecond\n"));
	assert_int_equal(ftruncate(file.fd, INPUT_LINE_MAX + 100), 0);
	assert_int_equal(input_open(&in, file.path, false, &err), 0);
	assert_int_equal(input_fill(&in, &err), 1);
	assert_int_equal(input_fill(&in, &err), -1);
	assert_contains(err.text, ":3: the line is longer");
	assert_str_is(in.lines, "first\nsecond\n");
	input_close(&in);
	memory_file_deinit(&file);
}

static void contents_are_told_apart(void **state)
{
	assert_int_equal(detect_content(STR("# note\nmain;f 1\nmain;g")), CONTENT_FOLDED);
	assert_int_equal(detect_content(STR("add 1\nface 2 3\n")), CONTENT_FOLDED);
	assert_int_equal(detect_content(STR("app 12 3.5: 1 cycles:\n\t4005d0 main (/app)\n")),
			 CONTENT_PERF_SCRIPT);
	assert_int_equal(detect_content(STR("# ========\n# captured on\n")), CONTENT_PERF_SCRIPT);
	assert_int_equal(detect_content(STR("PERFILE2\0\0")), CONTENT_PERF_DATA);
	assert_int_equal(detect_content(STR("\177ELF\2")), CONTENT_PROGRAM);
	assert_int_equal(detect_content(STR("hello world\n")), CONTENT_UNKNOWN);
	assert_int_equal(detect_content(STR("")), CONTENT_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_encoding_gives_the_same_lines),
		cmocka_unit_test(marks_and_line_ends_are_not_text),
		cmocka_unit_test(a_stream_cut_at_any_byte_is_an_error),
		cmocka_unit_test(gzip_members_may_come_in_any_pieces),
		cmocka_unit_test(a_wrong_gzip_trailer_or_a_stray_byte_is_damage),
		cmocka_unit_test(looking_ahead_at_too_long_a_line_keeps_the_lines_at_hand),
		cmocka_unit_test(contents_are_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
