#include "lib/input/codec.h"

#include <errno.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <sys/param.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "lib/base/mem.h"

/* ISA-L counts in 32 bits. */
#define INFLATE_SIZE_MAX ((size_t)1 << 30)
#define GZIP_MAGIC "\x1f\x8b"

static void inflate_start(struct inflate_state *state, uint32_t wrapper)
{
	isal_inflate_init(state);
	state->crc_flag = wrapper;
}

static void inflate_feed(struct inflate_state *state, struct str source)
{
	state->next_in = (uint8_t *)source.ptr;
	state->avail_in = MIN(source.len, INFLATE_SIZE_MAX);
}

static int inflate_decode(void *context, struct str *source, struct codec_sink *sink,
			  struct error *err)
{
	struct inflate_state *state = context;

	inflate_feed(state, *source);
	state->next_out = (uint8_t *)sink->next;
	state->avail_out = MIN((size_t)(sink->end - sink->next), INFLATE_SIZE_MAX);

	int status = isal_inflate(state);
	if (status != ISAL_DECOMP_OK)
		return error_set(err, status == ISAL_INCORRECT_CHECKSUM ? "incorrect data check"
									: "unreadable data");
	*source = str_skip(*source, (const char *)state->next_in - source->ptr);
	sink->next = (char *)state->next_out;
	return state->block_state == ISAL_BLOCK_FINISH;
}

static void *zlib_create(struct str head)
{
	struct inflate_state *state = xmalloc(sizeof(*state));

	inflate_start(state, ISAL_ZLIB);
	return state;
}

const struct codec codec_zlib = { "zlib", NULL, zlib_create, free, inflate_decode };

struct gzip {
	struct inflate_state inflate;
	/* isal_inflate() would read it too, but forgets a header that comes in two pieces. */
	struct isal_gzip_header header;
	enum {
		BETWEEN_MEMBERS,
		IN_HEADER,
		IN_DATA
	} place;
};

static bool gzip_detect(struct str head)
{
	return str_starts_with(head, STR(GZIP_MAGIC));
}

static void *gzip_create(struct str head)
{
	struct gzip *gzip = xmalloc(sizeof(*gzip));

	gzip->place = BETWEEN_MEMBERS;
	return gzip;
}

static int gzip_read_header(struct gzip *gzip, struct str *source, struct error *err)
{
	if (gzip->place == BETWEEN_MEMBERS) {
		/* gzip(1) too accepts zero padding after a member. */
		while (source->len && !*source->ptr)
			*source = str_skip(*source, 1);
		if (!source->len)
			return 1;
		/* ISA-L would wait for ten bytes, and a few stray ones are not a cut member. */
		if (*source->ptr != *GZIP_MAGIC)
			return error_set(err, "incorrect header check");
		inflate_start(&gzip->inflate, ISAL_GZIP_NO_HDR_VER);
		gzip->header = (struct isal_gzip_header){ 0 };
	}
	inflate_feed(&gzip->inflate, *source);

	int status = isal_read_gzip_header(&gzip->inflate, &gzip->header);
	if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT)
		return error_set(err, "incorrect header check");
	*source = str_skip(*source, (const char *)gzip->inflate.next_in - source->ptr);
	gzip->place = status == ISAL_END_INPUT ? IN_HEADER : IN_DATA;
	return 0;
}

static int gzip_decode(void *state, struct str *source, struct codec_sink *sink, struct error *err)
{
	struct gzip *gzip = state;

	if (gzip->place != IN_DATA)
		return gzip_read_header(gzip, source, err);

	int status = inflate_decode(&gzip->inflate, source, sink, err);
	if (status > 0)
		gzip->place = BETWEEN_MEMBERS;
	return status;
}

const struct codec codec_gzip = { "gzip", gzip_detect, gzip_create, free, gzip_decode };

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
