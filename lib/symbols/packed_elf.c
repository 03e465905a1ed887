#include "lib/symbols/packed_elf.h"

#include <lzma.h>
#include <unistd.h>

#include "lib/stream.h"

#define UNPACK_STEP STEP_SIZE_KIB(256)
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
	return status == LZMA_STREAM_END ? elf_file_from_image(image->data, image->len) : NULL;
}

Elf *packed_elf_from_debugdata(Elf *binary, struct buf *image)
{
	struct elf_section section;

	if (!elf_file_find_section(binary, ".gnu_debugdata", &section))
		return NULL;
	return from_xz(elf_section_bytes(&section), image);
}

Elf *packed_elf_open(const char *path, struct buf *image)
{
	int fd = open_regular_file(path);
	struct stream *stream;
	struct error ignored;
	ssize_t got = 1;

	image->len = 0;
	if (fd < 0 || close(fd) < 0 || stream_open(path, STREAM_BYTES, &stream, &ignored) < 0)
		return NULL;
	while (image->len < UNPACKED_MAX &&
	       (got = stream_read(stream, buf_reserve(image, UNPACK_STEP), UNPACK_STEP, &ignored)) >
		       0)
		image->len += got;
	stream_close(stream);
	if (got != 0)
		return NULL;
	if (!str_starts_with(buf_str(image), STR("\3757zXZ")))
		return elf_file_from_image(image->data, image->len);

	struct buf packed = *image;
	*image = (struct buf){ 0 };

	Elf *elf = from_xz(buf_str(&packed), image);
	buf_deinit(&packed);
	return elf;
}
