#include "lib/input/codec.h"

#define ZLIB_CONST
#include <errno.h>
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "lib/base/mem.h"

struct gzip {
	z_stream zlib;
	bool between_members;
};

static bool gzip_detect(struct str head)
{
	return str_starts_with(head, STR("\x1f\x8b"));
}

static void *gzip_create(struct str head)
{
	struct gzip *gzip = xcalloc(1, sizeof(*gzip));

	if (inflateInit2(&gzip->zlib, MAX_WBITS + 16) != Z_OK)
		out_of_memory();
	return gzip;
}

static void gzip_destroy(void *state)
{
	struct gzip *gzip = state;

	inflateEnd(&gzip->zlib);
	free(gzip);
}

static int gzip_decode(void *state, struct str *source, struct codec_sink *sink, struct error *err)
{
	struct gzip *gzip = state;
	z_stream *zlib = &gzip->zlib;

	if (gzip->between_members) {
		/* gzip(1) too accepts zero padding after a member. */
		while (source->len && !*source->ptr)
			*source = str_skip(*source, 1);
		if (!source->len)
			return 1;
		inflateReset(zlib);
	}
	zlib->next_in = (const Bytef *)source->ptr;
	zlib->avail_in = (uInt)source->len;
	zlib->next_out = (Bytef *)sink->next;
	zlib->avail_out = (uInt)(sink->end - sink->next);

	int status = inflate(zlib, Z_NO_FLUSH);
	if (status == Z_MEM_ERROR)
		out_of_memory();
	if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
		return error_set(err, "%s", zlib->msg ? zlib->msg : "unreadable data");
	*source = str_skip(*source, source->len - zlib->avail_in);
	sink->next = (char *)zlib->next_out;
	gzip->between_members = status == Z_STREAM_END;
	return gzip->between_members;
}

const struct codec codec_gzip = { "gzip", gzip_detect, gzip_create, gzip_destroy, gzip_decode };

static bool zstd_detect(struct str head)
{
	/* pzstd opens with a skippable frame. */
	return str_starts_with(head, STR("\x28\xb5\x2f\xfd")) ||
	       str_starts_with(head, STR("\x50\x2a\x4d\x18"));
}

static void *zstd_create(struct str head)
{
	return must_allocate(ZSTD_createDStream());
}

static void zstd_destroy(void *state)
{
	ZSTD_freeDStream(state);
}

static int zstd_decode(void *state, struct str *source, struct codec_sink *sink, struct error *err)
{
	ZSTD_inBuffer from = { source->ptr, source->len, 0 };
	ZSTD_outBuffer to = { sink->next, sink->end - sink->next, 0 };
	size_t status = ZSTD_decompressStream(state, &to, &from);

	if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
		out_of_memory();
	if (ZSTD_isError(status))
		return error_set(err, "%s", ZSTD_getErrorName(status));
	*source = str_skip(*source, from.pos);
	sink->next += to.pos;
	return status == 0;
}

const struct codec codec_zstd = { "zstd", zstd_detect, zstd_create, zstd_destroy, zstd_decode };

static bool utf16_detect(struct str head)
{
	return str_starts_with(head, STR("\xff\xfe")) || str_starts_with(head, STR("\xfe\xff"));
}

static void *utf16_create(struct str head)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	return (intptr_t)converter == -1 ? NULL : converter;
}

static void utf16_destroy(void *state)
{
	iconv_close(state);
}

static int utf16_decode(void *state, struct str *source, struct codec_sink *sink, struct error *err)
{
	char *from = (char *)source->ptr;
	size_t room = sink->end - sink->next;

	if (iconv(state, &from, &source->len, &sink->next, &room) == (size_t)-1 && errno == EILSEQ)
		return error_set(err, "half of a surrogate pair");
	source->ptr = from;
	return source->len == 0;
}

const struct codec codec_utf16 = { "UTF-16", utf16_detect, utf16_create, utf16_destroy,
				   utf16_decode };
