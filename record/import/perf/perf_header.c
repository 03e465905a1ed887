#include "record/import/perf/perf_header.h"

#include <inttypes.h>

#include "lib/base/cursor.h"

#define ATTR_SIZE_MIN 64
#define ATTR_SIZE_MAX 4096
/* Far above what perf writes for a thousand events on a thousand CPUs. */
#define SECTION_SIZE_MAX ((uint64_t)64 << 20)

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t attr_entry_size;
	struct section attrs, data;
	uint64_t features[PERF_FEATURE_WORDS];
};

bool perf_header_has_magic(struct str head)
{
	uint64_t magic = cursor_u64(&(struct cursor){ .rest = head });

	return magic == PERF_MAGIC || magic == __builtin_bswap64(PERF_MAGIC);
}

static struct section read_section(struct cursor *cur)
{
	struct section section;

	section.offset = cursor_u64(cur);
	section.size = cursor_u64(cur);
	return section;
}

static bool is_in_file(const struct data_file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* Copies a section, whose entry stands at claim_offset. */
static int load(struct data_file *file, struct section section, uint64_t claim_offset,
		struct buf *into, struct error *err)
{
	struct str bytes;

	if (!is_in_file(file, section) || section.size > SECTION_SIZE_MAX)
		return data_file_damaged(file, claim_offset, err,
					 "a section of %" PRIu64 " bytes at %#" PRIx64
					 " does not fit the file",
					 section.size, section.offset);
	data_file_seek(file, section.offset);
	if (data_file_read(file, section.size, &bytes, err) < 0)
		return -1;
	into->len = 0;
	buf_add(into, bytes);
	return 0;
}

static int read_attrs(struct data_file *file, const struct file_header *header,
		      struct perf_info *info, struct error *err)
{
	uint64_t entry_size = header->attr_entry_size, id_bytes = 0;
	struct buf table = { 0 }, ids = { 0 };

	if (entry_size < ATTR_SIZE_MIN + PERF_SECTION_ENTRY_SIZE || entry_size > ATTR_SIZE_MAX ||
	    header->attrs.size < entry_size)
		return data_file_damaged(file, 16, err,
					 "the table of events has %" PRIu64
					 " bytes, and entries of %" PRIu64,
					 header->attrs.size, entry_size);

	int status = load(file, header->attrs, 24, &table, err);
	for (size_t at = 0; status == 0 && table.len - at >= entry_size; at += entry_size) {
		struct cursor cur = { .rest = str_skip(buf_str(&table), at), .swap = info->swap };
		struct str attr = cursor_bytes(&cur, entry_size - PERF_SECTION_ENTRY_SIZE);
		struct section section = read_section(&cur);
		uint64_t claim_offset = header->attrs.offset + at + attr.len;

		status = load(file, section, claim_offset, &ids, err);
		id_bytes += ids.len;
		if (status == 0 && id_bytes > file->size)
			status = data_file_damaged(file, claim_offset, err,
						   "the events' lists of ids overlap");
		if (status == 0)
			perf_info_add_attr(info, attr, buf_str(&ids));
	}
	buf_deinit(&table);
	buf_deinit(&ids);
	return status;
}

static bool has_feature(const struct file_header *header, unsigned feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

/* Right after the records stands an entry for each feature. A cut file has lost some or all. */
static int read_features(struct data_file *file, const struct file_header *header,
			 struct perf_info *info, struct perf_extent *extent, struct error *err)
{
	struct section entry = { extent->end, PERF_SECTION_ENTRY_SIZE };
	struct buf bytes = { 0 };
	int status = 0;

	for (unsigned feature = 0;
	     status == 0 && !extent->lacks_features && feature < 64 * PERF_FEATURE_WORDS;
	     feature++) {
		if (!has_feature(header, feature))
			continue;
		perf_unknown_check_feature(&info->unknown, feature);
		extent->lacks_features = !is_in_file(file, entry);
		if (extent->lacks_features ||
		    (status = load(file, entry, entry.offset, &bytes, err)) < 0)
			break;

		struct section section = read_section(
			&(struct cursor){ .rest = buf_str(&bytes), .swap = info->swap });
		extent->lacks_features = !is_in_file(file, section);
		if (!extent->lacks_features && perf_info_wants_feature(feature)) {
			status = load(file, section, entry.offset, &bytes, err);
			if (status == 0 && !perf_info_add_feature(info, feature, buf_str(&bytes)))
				status = data_file_damaged(
					file, section.offset, err,
					"header section %u does not fit its %" PRIu64 " bytes",
					feature, section.size);
		}
		entry.offset += PERF_SECTION_ENTRY_SIZE;
	}
	buf_deinit(&bytes);
	return status;
}

static struct file_header parse_header(struct cursor *cur, const struct perf_info *info)
{
	struct file_header header;

	header.attr_entry_size = cursor_u64(cur);
	header.attrs = read_section(cur);
	header.data = read_section(cur);
	read_section(cur); /* unused since 2013 */
	for (size_t i = 0; i < PERF_FEATURE_WORDS; i++)
		header.features[i] = cursor_u64(cur);
	/* The mask is of longs. perf always writes the host's name, which shows how long those
	 * were. */
	if (perf_info_is_big_endian(info) && !has_feature(&header, FEATURE_HOSTNAME) &&
	    has_feature(&header, 32 + FEATURE_HOSTNAME)) {
		for (size_t i = 0; i < PERF_FEATURE_WORDS; i++)
			header.features[i] = header.features[i] << 32 | header.features[i] >> 32;
	}
	return header;
}

static int read_sections(struct data_file *file, const struct file_header *header,
			 struct perf_info *info, struct perf_extent *extent, struct error *err)
{
	extent->has_parts = has_feature(header, FEATURE_DIR_FORMAT);
	if (data_file_make_seekable(file, err) < 0 || read_attrs(file, header, info, err) < 0)
		return -1;
	if (header->data.offset < PERF_FILE_HEADER_SIZE || header->data.offset > file->size ||
	    __builtin_add_overflow(header->data.offset, header->data.size, &extent->end))
		return data_file_damaged(file, 40, err,
					 "the records are said to start at %#" PRIx64
					 " and to have %" PRIu64 " bytes",
					 header->data.offset, header->data.size);
	extent->was_killed = !header->data.size;
	if (extent->was_killed)
		extent->end = UINT64_MAX;
	else if (read_features(file, header, info, extent, err) < 0)
		return -1;
	data_file_seek(file, header->data.offset);
	return 0;
}

int perf_header_read(struct data_file *file, struct perf_info *info, struct perf_extent *ret,
		     struct error *err)
{
	struct cursor cur = { 0 };

	if (data_file_peek(file, PERF_FILE_HEADER_SIZE, &cur.rest, err) < 0)
		return -1;
	cur.swap = info->swap = cursor_u64(&cur) != PERF_MAGIC;

	uint64_t size = cursor_u64(&cur);
	*ret = (struct perf_extent){ .end = UINT64_MAX };
	/* In a pipe, all that the sections would say comes in records. */
	if (size == PERF_PIPE_HEADER_SIZE)
		return data_file_skip(file, PERF_PIPE_HEADER_SIZE, err) < 0 ? -1 : 0;

	struct file_header header = parse_header(&cur, info);
	if (cur.failed)
		return data_file_damaged(file, 8, err, "the file ends within its header");
	if (size < PERF_FILE_HEADER_SIZE)
		return data_file_damaged(file, 8, err, "a header of %" PRIu64 " bytes is too short",
					 size);
	return read_sections(file, &header, info, ret, err);
}
