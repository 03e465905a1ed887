/* The layouts are those of pcHeader, _func and moduledata in Go's package runtime. */
#include "record/runtimes/go/go_table.h"

#include "lib/base/cursor.h"
#include "lib/base/mem.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The words of the header, after its first 8 bytes. */
enum {
	HEADER_FUNCTION_COUNT,
	HEADER_TEXT = 2,
	HEADER_NAMES,
	HEADER_VALUES = 6,
	HEADER_FUNCTIONS,
	HEADER_WORDS,
};

#define HEADER_START_SIZE 8
#define MODULE_TEXT_WORD 22

/* Places in a function's record. Go 1.20 put a line number before the flags. */
#define FUNCTION_NAME_AT 4
#define FUNCTION_FRAME_SIZES_AT 16
#define FUNCTION_FLAGS_AT_1_18 37
#define FUNCTION_FLAGS_AT_1_20 41

#define FLAG_TOP_FRAME 1
#define FLAG_SP_WRITE 2

struct go_table {
	uint64_t text_addr;
	uint32_t function_count;
	uint32_t flags_at;
	bool swap;
	struct str names, values;
	/* Pairs of offsets, to the code and to the record; then the code's end; then the records.
	 */
	struct str functions;
};

static struct cursor cursor_at(struct str bytes, uint64_t offset, bool swap)
{
	struct cursor cur = { .rest = bytes, .swap = swap };

	cursor_bytes(&cur, offset);
	return cur;
}

static uint32_t u32_at(const struct go_table *table, struct str bytes, uint64_t offset)
{
	struct cursor cur = cursor_at(bytes, offset, table->swap);

	return cursor_u32(&cur);
}

/* A linker may leave a position-independent file's pointers to their relocations. */
static uint64_t pointer_at(Elf *elf, uint64_t addr, size_t word_size)
{
	struct cursor cur = cursor_at(elf_file_bytes_at(elf, addr), 0, elf_file_is_swapped(elf));
	uint64_t value = cursor_word(&cur, word_size);
	struct elf_section section;

	if (value || !elf_file_find_section(elf, ".rela.dyn", &section))
		return value;
	for (cur = cursor_at(elf_section_bytes(&section), 0, cur.swap);
	     cur.rest.len && !cur.failed;) {
		uint64_t place = cursor_word(&cur, word_size);

		cursor_word(&cur, word_size);
		value = cursor_word(&cur, word_size);
		if (place == addr)
			return value;
	}
	return 0;
}

static bool read_header(Elf *elf, struct str bytes, uint64_t addr, struct go_table *ret)
{
	size_t word_size = gelf_getclass(elf) == ELFCLASS32 ? sizeof(uint32_t) : sizeof(uint64_t);
	struct cursor cur = cursor_at(bytes, 0, ret->swap);
	uint32_t magic = cursor_u32(&cur);
	uint64_t words[HEADER_WORDS];
	struct elf_section module;

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&cur) || !cursor_u8(&cur) ||
	    cursor_u8(&cur) != word_size)
		return false;
	for (size_t i = 0; i < HEADER_WORDS; i++)
		words[i] = cursor_word(&cur, word_size);
	if (cur.failed || words[HEADER_NAMES] >= bytes.len || words[HEADER_VALUES] >= bytes.len ||
	    words[HEADER_FUNCTIONS] >= bytes.len || words[HEADER_FUNCTION_COUNT] >= bytes.len)
		return false;
	ret->function_count = (uint32_t)words[HEADER_FUNCTION_COUNT];
	ret->flags_at = magic == MAGIC_1_18 ? FUNCTION_FLAGS_AT_1_18 : FUNCTION_FLAGS_AT_1_20;
	ret->names = str_skip(bytes, words[HEADER_NAMES]);
	ret->values = str_skip(bytes, words[HEADER_VALUES]);
	ret->functions = str_skip(bytes, words[HEADER_FUNCTIONS]);

	/* From Go 1.26 on, only the module's data has the address of the code. */
	uint64_t text_at = elf_file_find_section(elf, ".go.module", &module)
				   ? module.header.sh_addr + MODULE_TEXT_WORD * word_size
				   : addr + HEADER_START_SIZE + HEADER_TEXT * word_size;
	ret->text_addr = pointer_at(elf, text_at, word_size);
	return ret->text_addr;
}

/* An external linker merges a position-independent file's table into the last of these. */
static bool find_section(Elf *elf, struct elf_section *ret)
{
	return elf_file_find_section(elf, ".go.buildinfo", ret) &&
	       (elf_file_find_section(elf, ".gopclntab", ret) ||
		elf_file_find_section(elf, ".data.rel.ro.gopclntab", ret) ||
		elf_file_find_section(elf, ".data.rel.ro", ret));
}

struct go_table *go_table_create(Elf *elf)
{
	struct go_table table = { .swap = elf_file_is_swapped(elf) };
	struct elf_section section;
	struct str bytes = find_section(elf, &section) ? elf_section_bytes(&section) : STR("");

	for (size_t at = 0; at < bytes.len; at += sizeof(uint32_t)) {
		if (read_header(elf, str_skip(bytes, at), section.header.sh_addr + at, &table))
			return memcpy(xmalloc(sizeof(table)), &table, sizeof(table));
	}
	return NULL;
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->text_addr + u32_at(table, table->functions, index * 2 * sizeof(uint32_t));
}

bool go_table_get(const struct go_table *table, uint32_t index, struct go_function *ret)
{
	struct str all = table->functions;
	uint64_t at = u32_at(table, all, ((uint64_t)index * 2 + 1) * sizeof(uint32_t));
	uint32_t sizes_at = u32_at(table, all, at + FUNCTION_FRAME_SIZES_AT);
	struct cursor name = cursor_at(table->names, u32_at(table, all, at + FUNCTION_NAME_AT), 0);
	struct cursor sizes = cursor_at(table->values, sizes_at, false);
	struct cursor rest = cursor_at(all, at + table->flags_at, false);
	uint8_t flags = cursor_u8(&rest);

	*ret = (struct go_function){
		.index = index,
		.start = start_of(table, index),
		.end = start_of(table, (uint64_t)index + 1),
		.name = cursor_cstr(&name),
		.is_top_frame = flags & FLAG_TOP_FRAME,
		.writes_sp = flags & FLAG_SP_WRITE,
		/* C functions that Go's own linker took in have none. */
		.frame_sizes = sizes_at ? sizes.rest : STR(""),
	};
	return index < table->function_count && !name.failed && !sizes.failed && !rest.failed;
}

bool go_table_find(const struct go_table *table, uint64_t addr, struct go_function *ret)
{
	uint32_t low = 0, high = table->function_count;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (start_of(table, middle) > addr)
			high = middle;
		else
			low = middle;
	}
	return go_table_get(table, low, ret) && addr >= ret->start && addr < ret->end;
}

/* Each pair is a change of the size, with its sign in the lowest bit, and the bytes that it lasts.
 */
int32_t go_function_frame_size(const struct go_function *function, uint64_t addr)
{
	struct cursor cur = { .rest = function->frame_sizes };
	uint32_t size = UINT32_MAX;

	for (uint64_t end = function->start; end <= addr;) {
		uint32_t change = (uint32_t)cursor_uleb128(&cur);

		if (cur.failed || (!change && end != function->start))
			return -1;
		size += change & 1 ? ~(change >> 1) : change >> 1;
		end += cursor_uleb128(&cur);
	}
	return (int32_t)size;
}
