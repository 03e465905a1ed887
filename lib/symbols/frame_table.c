#include "lib/symbols/frame_table.h"

#include <dwarf.h>

#include "lib/base/search.h"

#define LENGTH_IS_64_BIT UINT32_MAX
#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70
#define SEARCH_ENTRY_SIZE 8
/* Real ones have five letters at most. Every entry reads its CIE's again. */
#define AUGMENTATION_LEN_MAX 16

struct record {
	struct cursor body;
	size_t end;
	bool is_common;
	uint64_t common_offset;
};

void frame_table_deinit(struct frame_table *table)
{
	vec_deinit(&table->spans);
}

static bool read_record(const struct frame_table *table, uint64_t offset, struct record *ret)
{
	struct cursor cur = { table->bytes, .swap = table->swap };

	cursor_bytes(&cur, offset);

	uint64_t len = cursor_u32(&cur);
	bool is_wide = len == LENGTH_IS_64_BIT;
	if (is_wide)
		len = cursor_u64(&cur);

	size_t id_offset = table->bytes.len - cur.rest.len;
	ret->body = (struct cursor){ cursor_bytes(&cur, len), .swap = table->swap };
	ret->end = table->bytes.len - cur.rest.len;

	uint64_t id = cursor_word(&ret->body, is_wide && !table->is_eh_frame ? 8 : 4);
	ret->is_common = table->is_eh_frame ? !id : id == (is_wide ? UINT64_MAX : UINT32_MAX);
	ret->common_offset = table->is_eh_frame ? id_offset - id : id;
	return !ret->body.failed;
}

static uint64_t read_number(struct cursor *cur, unsigned encoding, size_t address_size)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_signed:
		return cursor_word(cur, address_size);
	case DW_EH_PE_uleb128:
		return cursor_uleb128(cur);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb128(cur);
	case DW_EH_PE_udata2:
		return cursor_u16(cur);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cur);
	case DW_EH_PE_udata4:
		return cursor_u32(cur);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cur);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cur);
	default:
		cur->failed = true;
		return 0;
	}
}

static uint64_t wrap(const struct frame_table *table, uint64_t addr)
{
	return table->address_size == sizeof(uint32_t) ? (uint32_t)addr : addr;
}

static uint64_t code_address(const struct frame_table *table, uint64_t addr)
{
	return wrap(table, addr) & ~(uint64_t)table->has_mode_bit;
}

uint64_t frame_entry_address(const struct frame_entry *entry, struct cursor *cur)
{
	const struct frame_table *table = entry->table;
	unsigned base = entry->encoding & BASE_MASK;
	uint64_t here = table->addr + ((uintptr_t)cur->rest.ptr - (uintptr_t)table->bytes.ptr);
	uint64_t number = read_number(cur, entry->encoding, entry->address_size);

	cur->failed |= base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel;
	return code_address(table, base == DW_EH_PE_pcrel ? here + number : number);
}

static bool read_augmentation(struct cursor *cur, struct str letters, struct frame_entry *entry)
{
	entry->has_data = str_cut_prefix(&letters, STR("z"));
	if (!entry->has_data)
		return !letters.len;

	struct cursor data = { cursor_bytes(cur, cursor_uleb128(cur)), .swap = cur->swap };
	for (size_t i = 0; i < letters.len; i++) {
		if (letters.ptr[i] == 'R')
			entry->encoding = cursor_u8(&data);
		else if (letters.ptr[i] == 'L')
			cursor_u8(&data);
		else if (letters.ptr[i] == 'P')
			read_number(&data, cursor_u8(&data), entry->address_size);
		else if (letters.ptr[i] == 'S')
			entry->is_signal_frame = true;
		/* On aarch64: return addresses signed with the other key, and tagged stacks. */
		else if (letters.ptr[i] != 'B' && letters.ptr[i] != 'G')
			return false;
	}
	return !data.failed;
}

static bool read_common(const struct frame_table *table, uint64_t offset, struct frame_entry *entry)
{
	struct record record;
	struct cursor *cur = &record.body;

	if (!read_record(table, offset, &record) || !record.is_common)
		return false;

	unsigned version = cursor_u8(cur);
	if (!memchr(cur->rest.ptr, 0,
		    cur->rest.len < AUGMENTATION_LEN_MAX ? cur->rest.len : AUGMENTATION_LEN_MAX))
		return false;

	struct str letters = cursor_cstr(cur);
	entry->encoding = DW_EH_PE_absptr;
	entry->address_size = table->address_size;
	if (version == 4) {
		entry->address_size = cursor_u8(cur);
		cur->failed |= cursor_u8(cur) != 0; /* the size of a segment's number */
	}
	entry->code_factor = cursor_uleb128(cur);
	entry->data_factor = cursor_sleb128(cur);
	entry->return_column = version == 1 ? cursor_u8(cur) : cursor_uleb128(cur);

	bool is_known = read_augmentation(cur, letters, entry);
	entry->common_program = *cur;
	return is_known && !cur->failed && (version == 1 || version == 3 || version == 4);
}

static bool read_entry(const struct frame_table *table, uint64_t offset, struct frame_entry *ret)
{
	struct record record;
	struct cursor *cur = &record.body;

	*ret = (struct frame_entry){ .table = table };
	if (!read_record(table, offset, &record) || record.is_common ||
	    !read_common(table, record.common_offset, ret))
		return false;
	ret->start = frame_entry_address(ret, cur);
	ret->len = read_number(cur, ret->encoding, ret->address_size);
	if (ret->has_data)
		cursor_bytes(cur, cursor_uleb128(cur));
	ret->program = *cur;
	return !cur->failed;
}

static int compare_spans(const void *a, const void *b)
{
	const struct frame_span *x = a, *y = b;

	return x->start != y->start ? (x->start > y->start) - (x->start < y->start)
				    : (x->offset > y->offset) - (x->offset < y->offset);
}

static void index_entries(struct frame_table *table)
{
	struct frame_entry entry;
	struct record record;

	table->is_indexed = true;
	for (size_t offset = 0; read_record(table, offset, &record); offset = record.end) {
		/* The linker leaves the entries of discarded functions in .debug_frame, at 0. */
		if (read_entry(table, offset, &entry) && entry.len &&
		    (entry.start || table->is_eh_frame))
			vec_push(&table->spans, (struct frame_span){ entry.start, offset });
	}
	vec_sort(&table->spans, compare_spans);
}

struct str frame_table_search_list(const struct frame_table *table)
{
	struct cursor cur = { table->header, .swap = table->swap };
	unsigned version = cursor_u8(&cur), pointer_encoding = cursor_u8(&cur);
	unsigned count_encoding = cursor_u8(&cur), encoding = cursor_u8(&cur);

	read_number(&cur, pointer_encoding, table->address_size);

	uint64_t count = read_number(&cur, count_encoding, table->address_size);
	return version == 1 && encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4)
		       ? cursor_items(&cur, count, SEARCH_ENTRY_SIZE)
		       : STR("");
}

static struct frame_span span_at(const struct frame_table *table, struct str list, size_t index)
{
	if (!list.len)
		return table->spans.items[index];

	struct cursor cur = { str_skip(list, index * SEARCH_ENTRY_SIZE), .swap = table->swap };
	uint64_t start = table->header_addr + (uint64_t)(int32_t)cursor_u32(&cur);
	uint64_t place = table->header_addr + (uint64_t)(int32_t)cursor_u32(&cur);
	return (struct frame_span){ code_address(table, start),
				    (size_t)wrap(table, place - table->addr) };
}

bool frame_table_find(struct frame_table *table, uint64_t addr, struct frame_entry *ret)
{
	struct str list = frame_table_search_list(table);

	if (!list.len && !table->is_indexed)
		index_entries(table);

	size_t count = list.len ? list.len / SEARCH_ENTRY_SIZE : table->spans.count;
	size_t low = partition_point(i, count, span_at(table, list, i).start <= addr);
	return low && read_entry(table, span_at(table, list, low - 1).offset, ret) &&
	       addr - ret->start < ret->len;
}

struct frame_table frame_table_empty(Elf *elf, bool is_eh_frame)
{
	GElf_Ehdr header;
	uint16_t machine = gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;

	return (struct frame_table){ .bytes = STR(""),
				     .header = STR(""),
				     .is_eh_frame = is_eh_frame,
				     .has_mode_bit = machine == EM_ARM || machine == EM_MIPS,
				     .swap = elf_file_is_swapped(elf),
				     .address_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8 };
}

/* Boards' files often have no section headers, and then the search table tells where it is. */
struct frame_table frame_table_eh_frame(Elf *elf)
{
	static const char usual_start[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4 };
	struct frame_table table = frame_table_empty(elf, true);
	struct elf_section section;
	GElf_Phdr segment;

	if (elf_file_next_segment(elf, PT_GNU_EH_FRAME, &(size_t){ 0 }, &segment)) {
		table.header_addr = segment.p_vaddr;
		table.header = elf_file_bytes_at(elf, segment.p_vaddr);
	}
	if (elf_file_find_section(elf, ".eh_frame", &section)) {
		table.addr = section.header.sh_addr;
		table.bytes = elf_section_bytes(&section);
	} else if (str_starts_with(table.header,
				   (struct str){ usual_start, sizeof(usual_start) })) {
		struct cursor cur = { table.header, .swap = table.swap };

		cursor_u32(&cur);
		table.addr =
			table.header_addr + sizeof(uint32_t) + (uint64_t)(int32_t)cursor_u32(&cur);
		table.bytes = elf_file_bytes_at(elf, table.addr);
	}
	return table;
}
