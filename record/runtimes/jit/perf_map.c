#include "record/runtimes/jit/perf_map.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/utf8.h"
#include "lib/input/codec.h"

#define CHUNK_SIZE STEP_SIZE(64 << 10)
#define LINE_LEN_MAX ((size_t)1 << 20)
#define TAIL_SIZE 256

static void start_again(struct perf_map *map)
{
	map->offset = map->tail.len = map->line.len = 0;
	map->line_is_too_long = false;
	if (map->utf16)
		codec_utf16.destroy(map->utf16);
	map->utf16 = NULL;
}

void perf_map_deinit(struct perf_map *map)
{
	start_again(map);
	if (map->fd >= 0)
		close(map->fd);
	jit_table_deinit(&map->table);
	buf_deinit(&map->tail);
	buf_deinit(&map->line);
}

void perf_map_use(struct perf_map *map, int fd)
{
	if (map->fd >= 0)
		close(map->fd);
	map->fd = fd;
	start_again(map);
}

static bool take_hex(struct str *line, uint64_t *ret)
{
	struct str word = str_take_word(line);

	(void)(str_cut_prefix(&word, STR("0x")) || str_cut_prefix(&word, STR("0X")));
	return str_hex_to_u64(word, ret);
}

static void add_line(struct perf_map *map, struct str line, uint64_t since_ns)
{
	struct jit_function function = { .since_ns = since_ns };

	str_cut_prefix(&line, STR(UTF8_BOM));
	line = str_trim(line);
	if (!line.len || line.ptr[0] == '#')
		return;
	if (!take_hex(&line, &function.start) || !take_hex(&line, &function.size) || !line.len ||
	    str_find_char(line, '\0')) {
		map->bad_lines++;
		return;
	}
	function.name = strtab_intern(&map->table.names, line);

	/* A file that is written again and again repeats most of itself. */
	const struct jit_function *old = jit_table_find(&map->table, function.start, JIT_TIME_LAST);
	if (!old || old->start != function.start || old->size != function.size ||
	    old->name != function.name)
		jit_table_add(&map->table, function);
}

static void end_line(struct perf_map *map, uint64_t since_ns)
{
	if (map->line_is_too_long)
		map->bad_lines++;
	else
		add_line(map, buf_str(&map->line), since_ns);
	map->line.len = 0;
	map->line_is_too_long = false;
}

static void add_text(struct perf_map *map, struct str text, uint64_t since_ns)
{
	while (text.len) {
		const char *end = str_end(text);
		struct str part = str_split(&text, '\n');

		map->line_is_too_long |= map->line.len + part.len > LINE_LEN_MAX;
		if (!map->line_is_too_long)
			buf_add(&map->line, part);
		if (str_end(part) < end)
			end_line(map, since_ns);
	}
}

/* Gives what it has used of the bytes, which may end within a character. */
static struct str add_utf16(struct perf_map *map, struct str bytes, uint64_t since_ns)
{
	char text[CHUNK_SIZE];
	struct codec_sink sink = { text, text + sizeof(text) };
	struct str rest = bytes;
	struct error ignored;

	codec_utf16.decode(map->utf16, &rest, &sink, &ignored);
	add_text(map, str_between(text, sink.next), since_ns);
	/* What cannot be decoded is passed over. */
	return str_take(bytes, rest.len < bytes.len ? bytes.len - rest.len : 1 + (bytes.len > 1));
}

static void add_bytes(struct perf_map *map, struct str bytes, uint64_t since_ns)
{
	if (!map->offset && codec_utf16.detect(bytes))
		map->utf16 = codec_utf16.create(bytes);
	if (map->utf16)
		bytes = add_utf16(map, bytes, since_ns);
	else
		add_text(map, bytes, since_ns);
	map->offset += bytes.len;
	buf_add(&map->tail, str_skip(bytes, bytes.len > TAIL_SIZE ? bytes.len - TAIL_SIZE : 0));
	buf_consume(&map->tail, map->tail.len > TAIL_SIZE ? map->tail.len - TAIL_SIZE : 0);
}

static bool was_rewritten(const struct perf_map *map, const struct stat *st)
{
	char now[TAIL_SIZE];
	ssize_t len = pread(map->fd, now, map->tail.len, (off_t)(map->offset - map->tail.len));

	return len < 0 || !str_equal((struct str){ now, (size_t)len }, buf_str(&map->tail)) ||
	       ((uint64_t)st->st_size == map->offset && timespec_ns(st->st_mtim) != map->change_ns);
}

/* A hole holds no lines, and could be terabytes long. */
static void skip_hole(struct perf_map *map, uint64_t size)
{
	off_t data = lseek(map->fd, (off_t)map->offset, SEEK_DATA);

	map->offset = data < 0 ? size : (uint64_t)data;
	map->tail.len = 0;
}

bool perf_map_read(struct perf_map *map, uint64_t since_ns, uint64_t limit)
{
	char chunk[CHUNK_SIZE];
	struct stat st;

	if (map->fd < 0 || fstat(map->fd, &st) < 0)
		return true;
	if (was_rewritten(map, &st))
		start_again(map);
	map->change_ns = timespec_ns(st.st_mtim);
	for (uint64_t done = 0; map->offset < (uint64_t)st.st_size; done += sizeof(chunk)) {
		uint64_t left = (uint64_t)st.st_size - map->offset;

		if (done >= limit)
			return false;

		ssize_t len = pread(map->fd, chunk, left < sizeof(chunk) ? left : sizeof(chunk),
				    (off_t)map->offset);
		if (len <= 0)
			break;
		add_bytes(map, (struct str){ chunk, (size_t)len }, since_ns);
		if (!chunk[len - 1])
			skip_hole(map, (uint64_t)st.st_size);
	}
	return true;
}

void perf_map_finish(struct perf_map *map, uint64_t since_ns)
{
	end_line(map, since_ns);
}
