#include "lib/elf/elf_view.h"

#include <elf.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/cursor.h"
#include "lib/base/host.h"
#include "lib/io/fd.h"

#define NOTE_ALIGNMENT 4
#define CRC32_POLYNOMIAL 0xedb88320

struct table {
	uint64_t offset;
	uint16_t entry_size, count;
};

struct view {
	struct str file;
	bool swap;
	size_t word_size;
	struct table segments, sections;
	uint16_t names_index;
};

struct section {
	uint32_t name, type;
	struct str bytes;
};

struct str elf_view_map(int fd)
{
	struct stat st;

	if (fstat(fd, &st) < 0 || (off_t)(size_t)st.st_size != st.st_size)
		return STR("");

	void *start = mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	return start == MAP_FAILED ? STR("") : (struct str){ start, (size_t)st.st_size };
}

void elf_view_unmap(struct str file)
{
	if (file.len)
		munmap((void *)file.ptr, file.len);
}

bool elf_view_is_elf(struct str file)
{
	return file.len >= EI_NIDENT && str_starts_with(file, STR(ELFMAG));
}

bool elf_view_path_is_elf(const char *path)
{
	char head[EI_NIDENT];
	int fd = open_regular_file(path);

	if (fd < 0)
		return false;

	bool is_whole = fd_read(fd, head, sizeof(head)) == sizeof(head);
	close(fd);
	errno = EINVAL;
	return is_whole && elf_view_is_elf((struct str){ head, sizeof(head) });
}

static struct cursor cursor_at(const struct view *view, uint64_t offset)
{
	struct cursor cur = { .rest = view->file, .swap = view->swap };

	cursor_bytes(&cur, offset);
	return cur;
}

static struct str bytes_at(const struct view *view, uint64_t offset, uint64_t size)
{
	struct cursor cur = cursor_at(view, offset);

	return cursor_bytes(&cur, size);
}

static struct cursor entry_of(const struct view *view, const struct table *table, uint16_t index)
{
	return cursor_at(view, table->offset + (uint64_t)index * table->entry_size);
}

static struct view view_of(struct str file)
{
	if (!elf_view_is_elf(file))
		return (struct view){ .file = STR(""), .word_size = sizeof(uint64_t) };

	struct view view = {
		.file = file,
		.swap = (file.ptr[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN,
		.word_size = file.ptr[EI_CLASS] == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t),
	};
	struct cursor cur = cursor_at(&view, offsetof(Elf32_Ehdr, e_entry) + view.word_size);

	view.segments.offset = cursor_word(&cur, view.word_size);
	view.sections.offset = cursor_word(&cur, view.word_size);
	cursor_items(&cur, 3, sizeof(uint16_t)); /* the flags, and this header's size */
	view.segments.entry_size = cursor_u16(&cur);
	view.segments.count = cursor_u16(&cur);
	view.sections.entry_size = cursor_u16(&cur);
	view.sections.count = cursor_u16(&cur);
	view.names_index = cursor_u16(&cur);
	return view;
}

static struct section section_at(const struct view *view, uint16_t index)
{
	struct cursor cur = entry_of(view, &view->sections, index);
	struct section section;

	section.name = cursor_u32(&cur);
	section.type = cursor_u32(&cur);
	cursor_items(&cur, 2, view->word_size); /* the flags and the address */

	uint64_t offset = cursor_word(&cur, view->word_size);
	uint64_t size = cursor_word(&cur, view->word_size);
	section.bytes = bytes_at(view, offset, section.type == SHT_NOBITS ? 0 : size);
	return section;
}

/* False if it is of another type. */
static bool segment_at(const struct view *view, uint16_t index, uint32_t type, struct elf_load *ret)
{
	struct cursor cur = entry_of(view, &view->segments, index);
	bool is_wide = view->word_size == sizeof(uint64_t);

	if (cursor_u32(&cur) != type)
		return false;

	uint32_t flags = is_wide ? cursor_u32(&cur) : 0;
	ret->offset = cursor_word(&cur, view->word_size);
	ret->addr = cursor_word(&cur, view->word_size);
	cursor_word(&cur, view->word_size); /* the physical address */
	ret->size = cursor_word(&cur, view->word_size);
	cursor_word(&cur, view->word_size); /* the size in memory */
	ret->is_code = (is_wide ? flags : cursor_u32(&cur)) & PF_X;
	return !cur.failed;
}

elf_load_list elf_view_loads(struct str file)
{
	struct view view = view_of(file);
	elf_load_list loads = { 0 };
	struct elf_load load;

	for (uint16_t i = 0; i < view.segments.count; i++) {
		if (segment_at(&view, i, PT_LOAD, &load))
			vec_push(&loads, load);
	}
	return loads;
}

static struct str read_padded(struct cursor *cur, uint64_t len)
{
	return cursor_items(cur, (len + NOTE_ALIGNMENT - 1) / NOTE_ALIGNMENT, NOTE_ALIGNMENT);
}

struct build_id elf_notes_build_id(struct str notes, bool swap)
{
	struct cursor cur = { .rest = notes, .swap = swap };
	struct build_id id = { 0 };

	while (cur.rest.len && !cur.failed && !id.len) {
		uint32_t name_len = cursor_u32(&cur), len = cursor_u32(&cur),
			 type = cursor_u32(&cur);
		struct str name = read_padded(&cur, name_len), bytes = read_padded(&cur, len);

		if (!cur.failed && type == NT_GNU_BUILD_ID && str_equal(name, STR("GNU\0")) &&
		    len <= sizeof(id.bytes)) {
			id.len = (uint8_t)len;
			memcpy(id.bytes, bytes.ptr, len);
		}
	}
	return id;
}

/* Sections come first: a debug file's segments no longer say where anything is. */
struct build_id elf_view_build_id(struct str file)
{
	struct view view = view_of(file);
	struct build_id id = { 0 };

	for (uint16_t i = 0; i < view.sections.count && !id.len; i++) {
		struct section section = section_at(&view, i);

		if (section.type == SHT_NOTE)
			id = elf_notes_build_id(section.bytes, view.swap);
	}
	for (uint16_t i = 0; i < view.segments.count && !id.len; i++) {
		struct elf_load notes;

		if (segment_at(&view, i, PT_NOTE, &notes))
			id = elf_notes_build_id(bytes_at(&view, notes.offset, notes.size),
						view.swap);
	}
	return id;
}

static bool has_name_at(struct str names, uint32_t offset, const char *name)
{
	return offset < names.len &&
	       str_starts_with(str_skip(names, offset), (struct str){ name, strlen(name) + 1 });
}

struct str elf_view_section(struct str file, const char *name)
{
	struct view view = view_of(file);
	struct str names = section_at(&view, view.names_index).bytes;

	for (uint16_t i = 0; i < view.sections.count; i++) {
		struct section section = section_at(&view, i);

		if (has_name_at(names, section.name, name))
			return section.bytes;
	}
	return STR("");
}

static bool find_symbol(struct str file, bool is_dynamic, const char *name, bool is_defined,
			struct elf_symbol *ret)
{
	struct view view = view_of(file);
	bool is_wide = view.word_size == sizeof(uint64_t);
	size_t size = is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	size_t section_place =
		is_wide ? offsetof(Elf64_Sym, st_shndx) : offsetof(Elf32_Sym, st_shndx);
	size_t value_place =
		is_wide ? offsetof(Elf64_Sym, st_value) : offsetof(Elf32_Sym, st_value);
	struct str names = elf_view_section(file, is_dynamic ? ".dynstr" : ".strtab");

	for (struct str rest = elf_view_section(file, is_dynamic ? ".dynsym" : ".symtab");
	     rest.len >= size; rest = str_skip(rest, size)) {
		struct cursor cur = { .rest = rest, .swap = view.swap };
		uint32_t name_offset = cursor_u32(&cur);

		cursor_bytes(&cur, section_place - sizeof(name_offset));
		if ((cursor_u16(&cur) != SHN_UNDEF) == is_defined &&
		    has_name_at(names, name_offset, name)) {
			cur.rest = str_skip(rest, value_place);
			ret->addr = cursor_word(&cur, view.word_size);
			ret->size = cursor_word(&cur, view.word_size);
			return true;
		}
	}
	return false;
}

bool elf_view_imports(struct str file, const char *name)
{
	return find_symbol(file, true, name, false, &(struct elf_symbol){ 0 });
}

bool elf_view_defines(struct str file, const char *name)
{
	return elf_view_export(file, name, &(struct elf_symbol){ 0 });
}

bool elf_view_export(struct str file, const char *name, struct elf_symbol *ret)
{
	return find_symbol(file, true, name, true, ret);
}

bool elf_view_symbol(struct str file, const char *name, struct elf_symbol *ret)
{
	return find_symbol(file, false, name, true, ret);
}

struct str elf_view_bytes_at(struct str file, uint64_t addr, uint64_t size)
{
	struct view view = view_of(file);
	struct elf_load load;

	for (uint16_t i = 0; i < view.segments.count; i++) {
		if (segment_at(&view, i, PT_LOAD, &load) && addr - load.addr < load.size)
			return bytes_at(&view, load.offset + (addr - load.addr), size);
	}
	return STR("");
}

struct str elf_view_interpreter(struct str file)
{
	struct view view = view_of(file);
	struct elf_load segment;

	for (uint16_t i = 0; i < view.segments.count; i++) {
		if (segment_at(&view, i, PT_INTERP, &segment))
			return bytes_at(&view, segment.offset, segment.size);
	}
	return STR("");
}

/* The file name that a section starts with, or NULL. *rest gets what follows it. */
static const char *read_link(struct str file, const char *section, struct str *rest)
{
	struct cursor cur = { .rest = elf_view_section(file, section) };
	struct str name = cursor_cstr(&cur);

	*rest = cur.rest;
	return name.len ? name.ptr : NULL;
}

const char *elf_view_debug_link(struct str file)
{
	struct str rest;

	return read_link(file, ".gnu_debuglink", &rest);
}

const char *elf_view_shared_link(struct str file, struct build_id *id)
{
	struct str rest;
	const char *link = read_link(file, ".gnu_debugaltlink", &rest);

	if (!link || !rest.len || rest.len > sizeof(id->bytes))
		return NULL;
	*id = (struct build_id){ .len = (uint8_t)rest.len };
	memcpy(id->bytes, rest.ptr, rest.len);
	return link;
}

/* The static recorder has no zlib. */
static uint32_t crc32_of(struct str bytes)
{
	uint32_t table[256], crc = UINT32_MAX;

	for (uint32_t i = 0; i < 256; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? CRC32_POLYNOMIAL : 0);
	}
	for (size_t i = 0; i < bytes.len; i++)
		crc = crc >> 8 ^ table[(uint8_t)(crc ^ (uint8_t)bytes.ptr[i])];
	return ~crc;
}

/* The binary's owner chooses where its link leads, but cannot know the checksum of a secret. */
static bool has_linked_checksum(struct str file, struct str binary)
{
	struct cursor cur = { .swap = view_of(binary).swap };

	if (!read_link(binary, ".gnu_debuglink", &cur.rest) || cur.rest.len < sizeof(uint32_t))
		return false;
	cursor_bytes(&cur, cur.rest.len - sizeof(uint32_t));
	return file.len < CHECKSUMMED_SIZE_MAX && crc32_of(file) == cursor_u32(&cur);
}

bool elf_view_may_describe(struct str file, struct str binary)
{
	static const char *const sections[] = { ".symtab", ".debug_info", ".zdebug_info",
						".debug_frame", ".zdebug_frame" };
	struct build_id id = elf_view_build_id(file), wanted = elf_view_build_id(binary);

	if (wanted.len && !build_id_equal(&id, &wanted))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(sections); i++) {
		if (elf_view_section(file, sections[i]).len >
		    elf_view_section(binary, sections[i]).len)
			return wanted.len || has_linked_checksum(file, binary);
	}
	return false;
}

struct str elf_view_own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives it as a number */
	const ElfW(Ehdr) *own = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);

	if (!own)
		return STR("");
	return (struct str){ (const char *)own,
			     own->e_shoff + (size_t)own->e_shnum * own->e_shentsize };
}
