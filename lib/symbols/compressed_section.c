#include "lib/symbols/compressed_section.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/hash.h"
#include "lib/base/host.h"
#include "lib/symbols/section_cache.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* The most that deflate can achieve. A header that claims more is damaged. */
#define RATIO_MAX 1032
/* It stays in the CPU's cache on its way to the file. */
#define BUFFER_SIZE STEP_SIZE(256 << 10)
/*
 * The kernel sizes its folios by the write. Large ones are mapped whole for one byte that is read,
 * and in a guest they come from memory that the host has taken back, at five times the system time.
 */
#define WRITE_SIZE ((size_t)16 << 10)
#define HASHED_TAIL_SIZE 4096

bool compressed_section_find(Elf *elf, const struct elf_section *section,
			     struct compressed_section *ret)
{
	struct cursor cur = { elf_section_bytes(section), .swap = elf_file_is_swapped(elf) };
	uint32_t method = ELFCOMPRESS_ZLIB;
	uint64_t size;

	if (section->header.sh_flags & SHF_COMPRESSED) {
		size_t word_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;

		method = cursor_u32(&cur);
		cursor_bytes(&cur, word_size - sizeof(method));
		size = cursor_word(&cur, word_size);
		cursor_word(&cur, word_size);
	} else if (str_starts_with(str_from(section->name), STR(".zdebug_")) &&
		   str_cut_prefix(&cur.rest, STR("ZLIB"))) {
		cur.swap = !HOST_IS_BIG_ENDIAN;
		size = cursor_u64(&cur);
	} else {
		return false;
	}
	*ret = (struct compressed_section){ 0 };
	if (!cur.failed && size / RATIO_MAX <= cur.rest.len && size < PTRDIFF_MAX &&
	    (method == ELFCOMPRESS_ZLIB || method == ELFCOMPRESS_ZSTD))
		*ret = (struct compressed_section){ method == ELFCOMPRESS_ZLIB ? &codec_zlib
									       : &codec_zstd,
						    cur.rest, size };
	return true;
}

struct file_version file_version_of(Elf *elf, const char *path)
{
	struct build_id id = elf_file_build_id(elf);
	struct stat st;

	/* The id alone will not do: a build may set a fixed one, and anyone can copy one. */
	if (!id.len || stat(path, &st) < 0)
		return (struct file_version){ 0 };
	return (struct file_version){ id, st.st_dev, st.st_ino, (uint64_t)st.st_size,
				      timespec_ns(st.st_ctim) };
}

/* The end of a stream tells the sections of a file apart, and has zlib's checksum of them. */
static struct section_key key_of(const struct compressed_section *section,
				 const struct file_version *file)
{
	uint64_t numbers[] = { file->device, file->inode, file->size, file->change_ns,
			       section->stream.len };
	struct str hashed = section->stream;

	if (file->build_id.len && hashed.len > HASHED_TAIL_SIZE)
		hashed = str_skip(hashed, hashed.len - HASHED_TAIL_SIZE);

	uint64_t seed = XXH3_64bits_withSeed(file->build_id.bytes, file->build_id.len,
					     XXH3_64bits(numbers, sizeof(numbers)));
	XXH128_hash_t hash = XXH3_128bits_withSeed(hashed.ptr, hashed.len, seed);
	return (struct section_key){ { hash.high64, hash.low64 }, section->size };
}

static bool write_in_pieces(int fd, struct str data)
{
	while (data.len) {
		struct str piece = str_take(data, data.len < WRITE_SIZE ? data.len : WRITE_SIZE);

		if (fd_write_all(fd, piece) < 0)
			return false;
		data = str_skip(data, piece.len);
	}
	return true;
}

/* With fd -1 the buffer takes all of the section; otherwise it is written there each time. */
static bool decompress(const struct compressed_section *section, struct codec_sink buffer, int fd)
{
	struct str rest = section->stream;
	void *state = section->codec->create(rest);
	struct codec_sink sink = buffer;
	struct error ignored;
	size_t total = 0;
	bool has_advanced;
	int status;

	do {
		const char *from = rest.ptr, *to = sink.next;

		status = section->codec->decode(state, &rest, &sink, &ignored);
		total += sink.next - to;
		has_advanced = rest.ptr != from || sink.next != to;
		if (total > section->size)
			status = -1;
		if (fd >= 0 && status >= 0) {
			if (!write_in_pieces(fd, str_between(buffer.next, sink.next)))
				status = -1;
			sink = buffer;
		}
		/* Linkers that compress in parallel write several zstd frames. */
	} while (has_advanced && (status == 0 || (status > 0 && total < section->size)));
	section->codec->destroy(state);
	return status > 0 && total == section->size;
}

static const char *read_through_cache(const struct compressed_section *section, int cache_fd,
				      const struct file_version *file)
{
	struct section_key key = key_of(section, file);
	const char *bytes = section_cache_map(cache_fd, &key);
	int fd = bytes ? -1 : section_cache_begin(cache_fd, &key, SECTION_CACHE_SIZE_MAX);

	if (fd < 0)
		return bytes;

	char *buffer = xmalloc(BUFFER_SIZE);
	if (decompress(section, (struct codec_sink){ buffer, buffer + BUFFER_SIZE }, fd))
		bytes = section_cache_commit(cache_fd, fd, &key, SECTION_CACHE_SIZE_MAX);
	else
		close(fd);
	free(buffer);
	return bytes;
}

struct decompressed_section compressed_section_read(const struct compressed_section *section,
						    int cache_fd, const struct file_version *file)
{
	size_t size = section->size;

	/* A damaged size must not end the recording of other binaries. */
	if (!section->codec || size > host_memory_size())
		return (struct decompressed_section){ 0 };

	const char *cached = cache_fd >= 0 ? read_through_cache(section, cache_fd, file) : NULL;
	if (cached)
		return (struct decompressed_section){ { cached, size }, .is_cached = true };

	char *bytes =
		mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (bytes == MAP_FAILED)
		out_of_memory();

	struct decompressed_section result = { .bytes = { bytes, size } };
	if (!decompress(section, (struct codec_sink){ bytes, bytes + size + 1 }, -1))
		decompressed_section_deinit(&result);
	return result;
}

void decompressed_section_deinit(struct decompressed_section *section)
{
	if (section->bytes.ptr)
		munmap((void *)section->bytes.ptr, section->bytes.len + 1);
	*section = (struct decompressed_section){ 0 };
}

void decompressed_section_release_pages(const struct decompressed_section *section)
{
	if (section->is_cached)
		madvise((void *)section->bytes.ptr, section->bytes.len, MADV_DONTNEED);
}
