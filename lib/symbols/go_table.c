/* The layouts are those of pcHeader, _func, inlinedCall and moduledata in Go's package runtime. */
#include "lib/symbols/go_table.h"

#include "lib/base/cursor.h"
#include "lib/base/mem.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The words of the header, after its first 8 bytes. */
enum {
	HEADER_FUNCTION_COUNT,
	HEADER_TEXT = 2,
	HEADER_NAMES,
	HEADER_UNITS,
	HEADER_FILES,
	HEADER_VALUES,
	HEADER_FUNCTIONS,
	HEADER_WORDS,
};

#define HEADER_START_SIZE 8
#define MODULE_TEXT_WORD 22

/* Places in a function's record. */
#define FUNCTION_NAME_AT 4
#define FUNCTION_FRAME_SIZES_AT 16
#define FUNCTION_FILES_AT 20
#define FUNCTION_LINES_AT 24
#define FUNCTION_TABLE_COUNT_AT 28
#define FUNCTION_UNIT_AT 32
#define FIELD_SIZE sizeof(uint32_t)

#define FLAG_TOP_FRAME 1
#define FLAG_SP_WRITE 2

/*
 * Two lists of offsets follow a record: to more tables of values, and to data, whose count is the
 * record's last byte. These entries are PCDATA_InlTreeIndex and FUNCDATA_InlTree.
 */
#define CALL_INDEX_TABLE 2
#define CALLS_DATA 3

static const struct layout {
	uint32_t flags_at, function_size;
	uint32_t call_name_at, call_size; /* the place of the call follows its name */
	uint32_t data_word;               /* in the module's data */
} layout_1_18 = { 37, 40, 12, 20, 38 }, layout_1_20 = { 41, 44, 4, 16, 40 };

struct go_table {
	const struct layout *layout;
	uint64_t text_addr;
	uint32_t function_count;
	uint8_t instruction_size;
	bool swap;
	struct str names, files, values, data;
	struct str units; /* each compilation unit's offsets into the files */
	/* Pairs of offsets, to the code and to the record; the code's end; then the records. */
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

/* One of a list of strings that end in NUL; empty unless one starts at that offset. */
static struct str text_at(struct str texts, uint32_t offset)
{
	struct cursor cur = cursor_at(texts, offset, false);

	return cur.failed || (offset && texts.ptr[offset - 1]) ? STR("") : cursor_cstr(&cur);
}

static size_t word_size_of(Elf *elf)
{
	return gelf_getclass(elf) == ELFCLASS32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

static struct cursor section_cursor(Elf *elf, const char *name, uint64_t *addr)
{
	struct elf_section section;
	bool is_found = elf_file_find_section(elf, name, &section);

	*addr = is_found ? section.header.sh_addr : 0;
	return cursor_at(is_found ? elf_section_bytes(&section) : STR(""), 0,
			 elf_file_is_swapped(elf));
}

struct pointer {
	uint64_t addr, value;
};

/*
 * A linker may leave a position-independent file's pointers to their relocations. Finds the one
 * with either the address or the value given. Zeroed if there is none.
 */
static struct pointer find_relocation(Elf *elf, struct pointer wanted)
{
	size_t word_size = word_size_of(elf);
	struct cursor cur = section_cursor(elf, ".rela.dyn", &(uint64_t){ 0 });

	while (cur.rest.len && !cur.failed) {
		struct pointer found = { .addr = cursor_word(&cur, word_size) };

		cursor_word(&cur, word_size);
		found.value = cursor_word(&cur, word_size);
		if (wanted.addr ? found.addr == wanted.addr : found.value == wanted.value)
			return found;
	}
	return (struct pointer){ 0 };
}

/* The pointer that is so many words after addr. */
static uint64_t pointer_at(Elf *elf, uint64_t addr, size_t index)
{
	addr += index * word_size_of(elf);

	struct cursor cur = cursor_at(elf_file_bytes_at(elf, addr), 0, elf_file_is_swapped(elf));
	uint64_t value = cursor_word(&cur, word_size_of(elf));
	return value ? value : find_relocation(elf, (struct pointer){ .addr = addr }).value;
}

/* Before Go 1.26 the module's data has no section. It starts with the address of the header. */
static uint64_t find_module(Elf *elf, uint64_t header_addr)
{
	size_t word_size = word_size_of(elf);
	uint64_t addr;

	if (section_cursor(elf, ".go.module", &addr).rest.len)
		return addr;
	for (struct cursor cur = section_cursor(elf, ".noptrdata", &addr); !cur.failed;
	     addr += word_size) {
		if (cursor_word(&cur, word_size) == header_addr)
			return addr;
	}
	return find_relocation(elf, (struct pointer){ .value = header_addr }).addr;
}

static bool read_header(Elf *elf, struct str bytes, uint64_t addr, struct go_table *ret)
{
	size_t word_size = word_size_of(elf);
	struct cursor cur = cursor_at(bytes, 0, ret->swap);
	uint32_t magic = cursor_u32(&cur);
	uint64_t words[HEADER_WORDS];

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&cur) ||
	    !(ret->instruction_size = cursor_u8(&cur)) || cursor_u8(&cur) != word_size)
		return false;
	for (size_t i = 0; i < HEADER_WORDS; i++) {
		words[i] = cursor_word(&cur, word_size);
		if (cur.failed || (i != HEADER_TEXT && words[i] >= bytes.len))
			return false;
	}
	ret->function_count = (uint32_t)words[HEADER_FUNCTION_COUNT];
	ret->layout = magic == MAGIC_1_18 ? &layout_1_18 : &layout_1_20;
	ret->names = str_skip(bytes, words[HEADER_NAMES]);
	ret->units = str_skip(bytes, words[HEADER_UNITS]);
	ret->files = str_skip(bytes, words[HEADER_FILES]);
	ret->values = str_skip(bytes, words[HEADER_VALUES]);
	ret->functions = str_skip(bytes, words[HEADER_FUNCTIONS]);

	/* From Go 1.26 on, only the module's data has the address of the code. */
	uint64_t module = find_module(elf, addr);
	ret->text_addr = module ? pointer_at(elf, module, MODULE_TEXT_WORD)
				: pointer_at(elf, addr + HEADER_START_SIZE, HEADER_TEXT);
	ret->data = module ? elf_file_bytes_at(elf, pointer_at(elf, module, ret->layout->data_word))
			   : STR("");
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
	return table->text_addr + u32_at(table, table->functions, index * 2 * FIELD_SIZE);
}

bool go_table_get(const struct go_table *table, uint32_t index, struct go_function *ret)
{
	uint64_t at = u32_at(table, table->functions, ((uint64_t)index * 2 + 1) * FIELD_SIZE);
	struct str record = cursor_at(table->functions, at, false).rest;
	struct cursor rest = cursor_at(table->functions, at + table->layout->flags_at, false);
	uint8_t flags = cursor_u8(&rest);

	*ret = (struct go_function){
		.index = index,
		.start = start_of(table, index),
		.end = start_of(table, (uint64_t)index + 1),
		.name = text_at(table->names, u32_at(table, record, FUNCTION_NAME_AT)),
		.is_top_frame = flags & FLAG_TOP_FRAME,
		.writes_sp = flags & FLAG_SP_WRITE,
		.table = table,
		.record = record,
	};
	return index < table->function_count && !rest.failed;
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

static uint32_t field_of(const struct go_function *function, uint64_t at)
{
	return u32_at(function->table, function->record, at);
}

/*
 * What one of the function's tables of values has for an address; -1 if nothing. Each pair is a
 * change of the value, with its sign in the lowest bit, and how much code it lasts for.
 */
static int32_t value_at(const struct go_function *function, uint64_t field_at, uint64_t addr)
{
	uint32_t offset = field_of(function, field_at), value = UINT32_MAX;
	struct cursor cur = cursor_at(function->table->values, offset, false);

	/* C functions that Go's own linker took in have no tables. */
	for (uint64_t end = function->start; offset && end <= addr;) {
		uint32_t change = (uint32_t)cursor_uleb128(&cur);

		if (cur.failed || (!change && end != function->start))
			return -1;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += cursor_uleb128(&cur) * function->table->instruction_size;
	}
	return (int32_t)value;
}

int32_t go_function_frame_size(const struct go_function *function, uint64_t addr)
{
	return value_at(function, FUNCTION_FRAME_SIZES_AT, addr);
}

const char *go_function_position(const struct go_function *function, uint64_t addr, unsigned *line)
{
	const struct go_table *table = function->table;
	int32_t file = value_at(function, FUNCTION_FILES_AT, addr);
	int32_t number = value_at(function, FUNCTION_LINES_AT, addr);

	if (file < 0 || number <= 0)
		return NULL;

	uint64_t index = (uint64_t)field_of(function, FUNCTION_UNIT_AT) + (uint32_t)file;
	struct str path = text_at(table->files, u32_at(table, table->units, index * FIELD_SIZE));
	if (!path.len)
		return NULL;
	*line = (unsigned)number;
	return path.ptr;
}

/* Which of the function's inlined calls an address is in; -1 if none. Callers come first. */
static int32_t call_index_at(const struct go_function *function, uint64_t addr)
{
	uint64_t at = function->table->layout->function_size + CALL_INDEX_TABLE * FIELD_SIZE;

	return field_of(function, FUNCTION_TABLE_COUNT_AT) > CALL_INDEX_TABLE
		       ? value_at(function, at, addr)
		       : -1;
}

struct str go_function_inlined_call(const struct go_function *function, uint64_t *addr)
{
	const struct go_table *table = function->table;
	const struct layout *layout = table->layout;
	int32_t index = call_index_at(function, *addr);
	struct cursor rest = cursor_at(function->record, layout->function_size - 1, table->swap);
	uint8_t data_count = cursor_u8(&rest);

	if (index < 0 || data_count <= CALLS_DATA)
		return STR("");
	cursor_items(&rest, (uint64_t)field_of(function, FUNCTION_TABLE_COUNT_AT) + CALLS_DATA,
		     FIELD_SIZE);

	uint64_t at = cursor_u32(&rest) + (uint64_t)index * layout->call_size;
	struct cursor call = cursor_at(table->data, at + layout->call_name_at, table->swap);
	struct str name = text_at(table->names, cursor_u32(&call));
	uint64_t caller_addr = function->start + cursor_u32(&call);
	if (rest.failed || call.failed || !name.len || caller_addr >= function->end ||
	    call_index_at(function, caller_addr) >= index)
		return STR("");
	*addr = caller_addr;
	return name;
}
