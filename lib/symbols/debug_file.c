#include "lib/symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define UNPACK_STEP ((size_t)256 << 10)
#define UNPACKED_MAX ((size_t)256 << 20)

struct search {
	struct build_id build_id;
	GElf_Word crc;
	Elf *found;
};

static bool is_same_build(const struct search *search, Elf *candidate)
{
	/* The id, where there is one, spares reading the whole file for its checksum. */
	if (search->build_id.len) {
		struct build_id id = elf_file_build_id(candidate);

		return build_id_equal(&id, &search->build_id);
	}

	size_t size;
	const char *bytes = elf_rawfile(candidate, &size);
	return bytes && crc32_z(0, (const Bytef *)bytes, size) == search->crc;
}

__attribute__((format(printf, 2, 3))) static void try_path(struct search *search,
							   const char *format, ...)
{
	struct buf path = { 0 };
	va_list args;

	if (search->found)
		return;
	va_start(args, format);
	buf_vprintf(&path, format, args);
	va_end(args);

	Elf *candidate = elf_file_open(buf_cstr(&path));
	if (candidate && is_same_build(search, candidate))
		search->found = candidate;
	else
		elf_end(candidate);
	buf_deinit(&path);
}

static const char *nth_dir(const struct debug_dirs *dirs, size_t n)
{
	return n < dirs->count ? dirs->paths[n] : SYSTEM_DEBUG_DIR;
}

static void search_by_build_id(struct search *search, const struct debug_dirs *dirs)
{
	struct buf name = { 0 };

	for (size_t i = 0; i < search->build_id.len; i++)
		buf_printf(&name, i == 1 ? "/%02x" : "%02x", search->build_id.bytes[i]);
	for (size_t i = 0; name.len && i <= dirs->count; i++)
		try_path(search, "%s/.build-id/%s.debug", nth_dir(dirs, i), buf_cstr(&name));
	buf_deinit(&name);
}

static void search_by_link(struct search *search, const char *path, const char *link,
			   const struct debug_dirs *dirs)
{
	struct str name = str_basename(str_from(path));
	int dir_len = (int)(name.ptr - path);

	/* A link with the binary's own name means a file elsewhere. */
	if (!str_equal(name, str_from(link)))
		try_path(search, "%.*s%s", dir_len, path, link);
	try_path(search, "%.*s.debug/%s", dir_len, path, link);
	for (size_t i = 0; i <= dirs->count; i++) {
		try_path(search, "%s/%.*s%s", nth_dir(dirs, i), dir_len, path, link);
		try_path(search, "%s/%s", nth_dir(dirs, i), link);
	}
}

Elf *debug_file_open(Elf *binary, const char *path, const struct debug_dirs *dirs)
{
	struct search search = { .build_id = elf_file_build_id(binary) };
	const char *link = dwelf_elf_gnu_debuglink(binary, &search.crc);

	search_by_build_id(&search, dirs);
	if (link)
		search_by_link(&search, path, link, dirs);
	return search.found;
}

Elf *debug_file_unpack(Elf *binary, struct buf *image)
{
	lzma_stream xz = LZMA_STREAM_INIT;
	struct elf_section section;

	if (!elf_file_find_section(binary, ".gnu_debugdata", &section))
		return NULL;

	struct str packed = elf_section_bytes(&section);
	lzma_ret status = lzma_stream_decoder(&xz, UNPACKED_MAX, 0);

	xz.next_in = (const uint8_t *)packed.ptr;
	xz.avail_in = packed.len;
	while (status == LZMA_OK && image->len < UNPACKED_MAX) {
		xz.next_out = (uint8_t *)buf_reserve(image, UNPACK_STEP);
		xz.avail_out = UNPACK_STEP;
		status = lzma_code(&xz, LZMA_FINISH);
		image->len += UNPACK_STEP - xz.avail_out;
	}
	lzma_end(&xz);
	return status == LZMA_STREAM_END ? elf_file_from_image(image->data, image->len) : NULL;
}
