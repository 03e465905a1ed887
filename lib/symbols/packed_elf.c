#include "lib/symbols/packed_elf.h"

#include <lzma.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "lib/input/codec.h"

#define UNPACK_STEP STEP_SIZE(256 << 10)
#define UNPACKED_MAX ((size_t)256 << 20)

static Elf *from_xz(struct str packed, struct buf *image)
{
	lzma_stream xz = LZMA_STREAM_INIT;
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
	if (status == LZMA_MEM_ERROR)
		out_of_memory();
	return status == LZMA_STREAM_END ? elf_file_from_image(image->data, image->len) : NULL;
}

Elf *packed_elf_from_debugdata(Elf *binary, struct buf *image)
{
	struct elf_section section;

	if (!elf_file_find_section(binary, ".gnu_debugdata", &section))
		return NULL;
	return from_xz(elf_section_bytes(&section), image);
}

static Elf *from_codec(const struct codec *codec, struct str packed, struct buf *image)
{
	void *state = must_allocate(codec->create(packed));
	struct codec_sink sink;
	struct error ignored;
	int status;

	do {
		char *room = buf_reserve(image, UNPACK_STEP);

		sink = (struct codec_sink){ room, room + UNPACK_STEP };
		status = codec->decode(state, &packed, &sink, &ignored);
		image->len += sink.next - room;
	} while (status >= 0 && (packed.len || (!status && sink.next == sink.end)) &&
		 image->len < UNPACKED_MAX);
	codec->destroy(state);
	return status > 0 && !packed.len ? elf_file_from_image(image->data, image->len) : NULL;
}

static Elf *unpack(struct str file, struct buf *image)
{
	if (file.len > UNPACKED_MAX)
		return NULL;
	if (codec_gzip.detect(file))
		return from_codec(&codec_gzip, file, image);
	if (codec_zstd.detect(file))
		return from_codec(&codec_zstd, file, image);
	return str_starts_with(file, STR("\3757zXZ")) ? from_xz(file, image) : NULL;
}

Elf *packed_elf_open(const char *path, struct buf *image)
{
	int fd = open_regular_file(path);

	if (fd < 0)
		return NULL;

	struct str file = elf_view_map(fd);
	image->len = 0;

	Elf *elf = elf_view_is_elf(file) ? elf_file_from_fd(fd) : unpack(file, image);
	elf_view_unmap(file);
	close(fd);
	return elf;
}
