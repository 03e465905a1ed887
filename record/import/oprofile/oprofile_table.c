#include "record/import/oprofile/oprofile_table.h"

#include <inttypes.h>

#include "lib/base/cursor.h"
#include "record/import/counts.h"

#define VERSION_OFFSET 4
#define IS_KERNEL_OFFSET 24
#define HEADER_SIZE_MAX 88
#define DESCRIPTOR_SIZE 32
#define NODE_SIZE 16
#define SLOT_SIZE (NODE_SIZE + sizeof(uint32_t)) /* a node and a bucket */
#define SLOTS_MIN 128

/* The ABI decides how 64-bit fields are aligned, and that shows in the header's size. */
static const struct layout {
	uint32_t version, header_size;
	uint32_t mtime_offset, mtime_size; /* the callee's is_kernel follows */
} layouts[] = {
	{ OPROFILE_1_0, 72, 40, 8 },   { OPROFILE_1_0, 64, 36, 8 },   { OPROFILE_0_9_8, 88, 40, 8 },
	{ OPROFILE_0_9_8, 80, 36, 8 }, { OPROFILE_0_9_4, 88, 40, 8 }, { OPROFILE_0_9_4, 76, 36, 4 },
};

static uint64_t field(struct cursor header, size_t offset, size_t size)
{
	cursor_bytes(&header, offset);
	return cursor_word(&header, size);
}

static const struct layout *find_layout(struct cursor header, uint32_t version, uint64_t file_size)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_LEN(layouts);
	     layout++) {
		uint64_t slots = field(header, layout->header_size, sizeof(uint32_t));

		if (layout->version == version && slots >= SLOTS_MIN &&
		    file_size == layout->header_size + DESCRIPTOR_SIZE + slots * SLOT_SIZE)
			return layout;
	}
	return NULL;
}

static void read_fields(struct oprofile_table *table, struct cursor header,
			const struct layout *layout)
{
	size_t offset = layout->mtime_offset, size = layout->mtime_size;

	/*
	 * Here mtime was a time_t, so 32-bit ARM and MIPS have the flag in what is its second half
	 * elsewhere. In a 64-bit file that half is the whole time, or 0.
	 */
	if (layout->version == OPROFILE_0_9_4 && size == 8 && field(header, offset + 4, 4) <= 1 &&
	    !field(header, offset + 8, 4))
		size = 4;
	table->is_kernel = field(header, IS_KERNEL_OFFSET, sizeof(uint32_t));
	table->mtime = field(header, offset, size);
	table->callee_is_kernel = field(header, offset + size, sizeof(uint32_t));
}

/* Leaves the file at its first node in use. */
static int read_header(struct oprofile_table *table, struct data_file *file, bool *swap,
		       uint64_t *node_count, struct error *err)
{
	struct cursor header = { 0 };

	if (data_file_peek(file, HEADER_SIZE_MAX + DESCRIPTOR_SIZE, &header.rest, err) < 0)
		return -1;
	if (!str_starts_with(header.rest, STR(OPROFILE_MAGIC)))
		return data_file_damaged(file, 0, err, "it does not start as a sample file does");
	*swap = header.swap = field(header, VERSION_OFFSET, sizeof(uint32_t)) > UINT16_MAX;
	table->version = (uint32_t)field(header, VERSION_OFFSET, sizeof(uint32_t));
	if (table->version < OPROFILE_0_9_4 || table->version > OPROFILE_1_0)
		return error_set(
			err,
			"%s: offset %#x: version %#" PRIx32
			" is not that of OProfile 0.9.4 to 1.4; run its own opreport -c, and give that to pcollapse",
			file->name, VERSION_OFFSET, table->version);

	const struct layout *layout = find_layout(header, table->version, file->size);
	if (!layout)
		return data_file_damaged(file, file->size, err,
					 "its table does not end where the file does");
	read_fields(table, header, layout);

	/* Node 0 is counted, but never used. */
	uint64_t slots = field(header, layout->header_size, sizeof(uint32_t));
	uint64_t used = field(header, layout->header_size + sizeof(uint32_t), sizeof(uint32_t));
	if (!used || used > slots)
		return data_file_damaged(file, layout->header_size + sizeof(uint32_t), err,
					 "%" PRIu64 " of %" PRIu64 " nodes are in use", used,
					 slots);
	*node_count = used - 1;
	return data_file_skip(file, layout->header_size + DESCRIPTOR_SIZE + NODE_SIZE, err);
}

static int read_table(struct oprofile_table *table, struct data_file *file, uint64_t *total,
		      struct error *err)
{
	struct cursor node = { 0 };
	uint64_t left;

	if (data_file_make_seekable(file, err) < 0 ||
	    read_header(table, file, &node.swap, &left, err) < 0)
		return -1;
	for (; left; left--) {
		uint64_t offset = file->offset;
		struct oprofile_entry entry;

		if (data_file_read(file, NODE_SIZE, &node.rest, err) < 0)
			return -1;
		entry.key = cursor_u64(&node);
		entry.count = cursor_u32(&node);
		if (node.failed)
			return data_file_damaged(file, offset, err, "it ends inside its table");
		if (total && counts_add(total, entry.count, file, offset, err) < 0)
			return -1;
		if (entry.count)
			vec_push(&table->entries, entry);
	}
	return 0;
}

int oprofile_table_read(struct oprofile_table *table, const char *path, uint64_t *total,
			struct error *err)
{
	struct data_file file;

	*table = (struct oprofile_table){ 0 };
	if (data_file_open(&file, path, err) < 0)
		return -1;

	int status = read_table(table, &file, total, err);
	data_file_close(&file);
	return status;
}

void oprofile_table_deinit(struct oprofile_table *table)
{
	vec_deinit(&table->entries);
}
