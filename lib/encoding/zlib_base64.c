#include "lib/encoding/zlib_base64.h"

#include <zlib.h>

/* The first level that matches lazily. Level 6 saves 6% more, and takes half as long again. */
#define COMPRESSION_LEVEL 4
#define INFLATE_STEP ((size_t)1 << 16)

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void add_base64(struct buf *text, const unsigned char *bytes, size_t len)
{
	for (size_t at = 0; at < len; at += 3) {
		size_t count = len - at < 3 ? len - at : 3;
		char *quad = buf_reserve(text, 4);
		uint32_t bits = 0;

		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			quad[i] = i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=';
		text->len += 4;
	}
}

void zlib_base64_encode(struct str bytes, struct buf *text)
{
	uLongf size = compressBound(bytes.len);
	unsigned char *deflated = xmalloc(size);

	if (compress2(deflated, &size, (const Bytef *)bytes.ptr, bytes.len, COMPRESSION_LEVEL) !=
	    Z_OK)
		out_of_memory();
	add_base64(text, deflated, size);
	free(deflated);
}

static int read_base64(struct str text, struct buf *bytes, struct error *err)
{
	uint32_t bits = 0, bit_count = 0;

	for (size_t i = 0; i < text.len; i++) {
		const char *digit = memchr(digits, text.ptr[i], sizeof(digits) - 1);

		if (is_blank(text.ptr[i]) || text.ptr[i] == '\n' || text.ptr[i] == '=')
			continue;
		if (!digit)
			return error_set(err, "byte %zu is not base64", i);
		bits = bits << 6 | (uint32_t)(digit - digits);
		bit_count += 6;
		if (bit_count >= 8) {
			bit_count -= 8;
			buf_add_char(bytes, (char)(bits >> bit_count));
		}
	}
	return 0;
}

static int inflate_all(struct str deflated, size_t size_max, struct buf *bytes, struct error *err)
{
	z_stream stream = { .next_in = (Bytef *)deflated.ptr, .avail_in = (uInt)deflated.len };
	int status = inflateInit(&stream);

	while (status == Z_OK && stream.total_out <= size_max) {
		stream.next_out = (Bytef *)buf_reserve(bytes, INFLATE_STEP);
		stream.avail_out = INFLATE_STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		bytes->len += INFLATE_STEP - stream.avail_out;
	}
	inflateEnd(&stream);
	if (status == Z_MEM_ERROR)
		out_of_memory();
	if (stream.total_out > size_max)
		return error_set(err, "it unpacks to more than %zu bytes", size_max);
	return status == Z_STREAM_END ? 0 : error_set(err, "its zlib stream is cut or damaged");
}

int zlib_base64_decode(struct str text, size_t size_max, struct buf *bytes, struct error *err)
{
	struct buf deflated = { 0 };
	int status = read_base64(text, &deflated, err);

	if (status == 0)
		status = inflate_all(buf_str(&deflated), size_max, bytes, err);
	buf_deinit(&deflated);
	return status;
}
