#include "record/os/loaded_image.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/cursor.h"
#include "lib/io/fd.h"
#include "record/os/proc_maps.h"

#define IMAGE_SIZE_MAX ((uint64_t)512 << 20)
#define SEGMENTS_MAX 64
#define DYNAMIC_ENTRIES_MAX 512
#define NATIVE_CLASS (sizeof(ElfW(Addr)) == sizeof(uint64_t) ? ELFCLASS64 : ELFCLASS32)

typedef ElfW(Phdr) segment_header;
typedef ElfW(Shdr) section_header;

struct image {
	int memory_fd;
	uint64_t bias; /* added to the file's addresses when it was loaded */
	ElfW(Ehdr) header;
	segment_header segments[SEGMENTS_MAX];
	ElfW(Dyn) dynamic[DYNAMIC_ENTRIES_MAX];
	struct buf file, names;
	VEC(section_header) sections;
};

/* Where the file's first byte is; 0 unless the same file is still mapped at the map's address. */
static uint64_t find_start(uint32_t pid, const struct map_event *map)
{
	struct buf text = proc_maps_read(pid);
	struct map_event first = { 0 }, line = { 0 };
	struct maps_line next;
	uint64_t start = 0;

	for (struct str rest = buf_str(&text);
	     line.start + line.len <= map->start && proc_maps_next(&rest, &next);) {
		line = next.map;
		if (line.identity.inode &&
		    (line.identity.inode != first.identity.inode ||
		     line.identity.device != first.identity.device ||
		     (!line.file_offset && first.start + first.len != line.start)))
			first = line;
	}
	if (map->start - line.start < line.len && !first.file_offset &&
	    line.identity.inode == first.identity.inode &&
	    (map->identity.build_id.len || line.identity.inode == map->identity.inode))
		start = first.start;
	buf_deinit(&text);
	return start;
}

static bool read_memory(const struct image *image, uint64_t addr, void *into, size_t size)
{
	return pread(image->memory_fd, into, size, (off_t)addr) == (ssize_t)size;
}

static bool read_headers(struct image *image, uint64_t start)
{
	ElfW(Ehdr) *header = &image->header;

	if (!read_memory(image, start, header, sizeof(*header)) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != NATIVE_CLASS || header->e_phnum > SEGMENTS_MAX ||
	    !read_memory(image, start + header->e_phoff, image->segments,
			 header->e_phnum * sizeof(segment_header)))
		return false;
	for (size_t i = 0; i < header->e_phnum; i++) {
		if (image->segments[i].p_type == PT_LOAD) {
			image->bias = start - image->segments[i].p_vaddr;
			return image->segments[i].p_offset == 0;
		}
	}
	return false;
}

static void grow_to(struct buf *file, size_t size)
{
	if (size > file->len) {
		memset(buf_reserve(file, size - file->len), 0, size - file->len);
		file->len = size;
	}
}

static bool read_segment(struct image *image, const segment_header *segment)
{
	uint64_t addr = image->bias + segment->p_vaddr;

	/* The last entry stays zero, to end the list. */
	if (segment->p_type == PT_DYNAMIC &&
	    segment->p_filesz <= sizeof(image->dynamic) - sizeof(*image->dynamic))
		return read_memory(image, addr, image->dynamic, segment->p_filesz);
	if (segment->p_type != PT_LOAD || (segment->p_flags & PF_W) || !segment->p_filesz)
		return true;
	if (segment->p_offset > IMAGE_SIZE_MAX || segment->p_filesz > IMAGE_SIZE_MAX)
		return false;
	grow_to(&image->file, segment->p_offset + segment->p_filesz);
	return read_memory(image, addr, image->file.data + segment->p_offset, segment->p_filesz);
}

/* From that address to the end of its segment; empty if it was not read. */
static struct str bytes_at(const struct image *image, uint64_t addr)
{
	for (size_t i = 0; addr && i < image->header.e_phnum; i++) {
		const segment_header *segment = &image->segments[i];
		uint64_t into = addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
		    into < segment->p_filesz)
			return (struct str){ image->file.data + segment->p_offset + into,
					     segment->p_filesz - into };
	}
	return STR("");
}

static uint64_t dynamic_value(const struct image *image, long tag)
{
	for (const ElfW(Dyn) *entry = image->dynamic; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

/* glibc's loader adds the bias to these entries, and musl's does not. */
static uint64_t dynamic_address(const struct image *image, long tag)
{
	uint64_t addr = dynamic_value(image, tag);

	return addr >= image->bias ? addr - image->bias : addr;
}

/* The GNU table has no count: the last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(struct str table)
{
	struct cursor cur = { .rest = table };
	uint32_t bucket_count = cursor_u32(&cur), first = cursor_u32(&cur);
	uint32_t filter_words = cursor_u32(&cur), last = 0;

	cursor_u32(&cur); /* the filter's shift */
	cursor_items(&cur, filter_words, sizeof(ElfW(Addr)));
	while (bucket_count-- && !cur.failed) {
		uint32_t start = cursor_u32(&cur);

		last = start > last ? start : last;
	}
	cursor_items(&cur, last - first, sizeof(uint32_t));
	while (!cur.failed && !(cursor_u32(&cur) & 1))
		last++;
	return cur.failed ? 0 : (uint64_t)last + 1;
}

static uint64_t count_symbols(const struct image *image)
{
	struct cursor cur = { .rest = bytes_at(image, dynamic_address(image, DT_HASH)) };

	cursor_u32(&cur); /* the number of buckets */

	uint32_t count = cursor_u32(&cur);
	return count ? count
		     : count_by_gnu_hash(bytes_at(image, dynamic_address(image, DT_GNU_HASH)));
}

/* Takes the offset from the address. Returns the section's index, or 0 if it was not read. */
static uint32_t add_section(struct image *image, const char *name, section_header section)
{
	struct str bytes = bytes_at(image, section.sh_addr);

	if (!section.sh_size || section.sh_size > bytes.len)
		return SHN_UNDEF;
	section.sh_name = (uint32_t)image->names.len;
	section.sh_offset = (size_t)(bytes.ptr - image->file.data);
	section.sh_flags |= SHF_ALLOC;
	buf_add(&image->names, (struct str){ name, strlen(name) + 1 });
	vec_push(&image->sections, section);
	return (uint32_t)image->sections.count - 1;
}

/* Symbols name sections that are gone. They get one that is no code, so only sized ones count. */
static void move_symbols(struct image *image, const section_header *table, uint32_t section)
{
	for (size_t at = 0; at < table->sh_size; at += sizeof(ElfW(Sym))) {
		char *place = image->file.data + table->sh_offset + at;
		ElfW(Sym) symbol;

		memcpy(&symbol, place, sizeof(symbol));
		symbol.st_shndx = symbol.st_shndx == SHN_UNDEF ? SHN_UNDEF : (uint16_t)section;
		memcpy(place, &symbol, sizeof(symbol));
	}
}

static void add_symbols(struct image *image)
{
	uint64_t count = count_symbols(image);
	uint32_t strings = add_section(image, ".dynstr",
				       (section_header){
					       .sh_type = SHT_STRTAB,
					       .sh_addr = dynamic_address(image, DT_STRTAB),
					       .sh_size = dynamic_value(image, DT_STRSZ),
				       });
	uint32_t symbols = add_section(image, ".dynsym",
				       (section_header){
					       .sh_type = SHT_DYNSYM,
					       .sh_addr = dynamic_address(image, DT_SYMTAB),
					       .sh_size = count * sizeof(ElfW(Sym)),
					       .sh_entsize = sizeof(ElfW(Sym)),
					       .sh_link = strings,
				       });

	if (!symbols)
		return;
	move_symbols(image, &image->sections.items[symbols], strings);
	add_section(image, ".gnu.version",
		    (section_header){ .sh_type = SHT_GNU_versym,
				      .sh_addr = dynamic_address(image, DT_VERSYM),
				      .sh_size = count * sizeof(ElfW(Versym)),
				      .sh_entsize = sizeof(ElfW(Versym)),
				      .sh_link = symbols });
}

/* No table of sections is ever loaded. The unwind tables need none: a segment points to them. */
static void add_sections(struct image *image)
{
	static const char own_name[] = "\0.shstrtab";
	ElfW(Ehdr) *header = &image->header;

	buf_add(&image->names, (struct str){ own_name, sizeof(own_name) });
	vec_extend(&image->sections, 1);
	for (size_t i = 0; i < header->e_phnum; i++) {
		const segment_header *segment = &image->segments[i];

		if (segment->p_type == PT_NOTE)
			add_section(image, ".note",
				    (section_header){ .sh_type = SHT_NOTE,
						      .sh_addr = segment->p_vaddr,
						      .sh_size = segment->p_filesz,
						      .sh_addralign = segment->p_align });
	}
	add_symbols(image);
	header->e_shstrndx = (uint16_t)image->sections.count;
	vec_push(&image->sections, (section_header){ .sh_name = 1,
						     .sh_type = SHT_STRTAB,
						     .sh_offset = image->file.len,
						     .sh_size = image->names.len });
	buf_add(&image->file, buf_str(&image->names));
	grow_to(&image->file, (image->file.len + sizeof(uint64_t) - 1) & -sizeof(uint64_t));
	header->e_shoff = image->file.len;
	header->e_shnum = (uint16_t)image->sections.count;
	header->e_shentsize = sizeof(section_header);
	buf_add(&image->file, (struct str){ (const char *)image->sections.items,
					    image->sections.count * sizeof(section_header) });
	memcpy(image->file.data, header, sizeof(*header));
}

static int rebuild(struct image *image, uint64_t start)
{
	if (!read_headers(image, start))
		return -1;
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		if (!read_segment(image, &image->segments[i]))
			return -1;
	}
	if (image->file.len < sizeof(image->header))
		return -1;
	add_sections(image);

	int fd = memfd_create("image", MFD_CLOEXEC);
	if (fd < 0 || fd_write_all(fd, buf_str(&image->file)) == 0)
		return fd;
	close(fd);
	return -1;
}

int loaded_image_rebuild(int memory_fd, uint64_t start)
{
	struct image image = { .memory_fd = memory_fd };
	int fd = rebuild(&image, start);

	buf_deinit(&image.file);
	buf_deinit(&image.names);
	vec_deinit(&image.sections);
	return fd;
}

int loaded_image_open(uint32_t pid, const struct map_event *map)
{
	char *path = xasprintf("/proc/%" PRIu32 "/mem", pid);
	int memory_fd = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	if (memory_fd < 0)
		return -1;

	uint64_t start = find_start(pid, map);
	int fd = start ? loaded_image_rebuild(memory_fd, start) : -1;
	close(memory_fd);
	return fd;
}
