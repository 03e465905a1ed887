#include "record/raw/container.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/perf/perf_format.h"

#define ZSTD_LEVEL 1
#define COMPRESSION_VERSION 1
#define COMPRESSION_ZSTD 1
/*
 * perf fails on a compressed record that gives no bytes, or more than the header promises. So each
 * is a whole block, which fits 16 bits even if it does not shrink.
 */
#define BLOCK_SIZE 64000
#define UNPACKED_SIZE_MAX (128 << 10)
/* A pipe's feature must fit a record. */
#define COMMAND_SIZE_MAX 32000
#define ATTR_ENTRY_SIZE (PERF_ATTR_SIZE + PERF_SECTION_ENTRY_SIZE)
#define HOST_PID UINT32_MAX

/* In ascending order. A pipe gets all but the first and the last, which are known too late. */
static const enum perf_feature features[] = {
	FEATURE_BUILD_ID,   FEATURE_HOSTNAME,   FEATURE_OS_RELEASE,
	FEATURE_ARCH,       FEATURE_CPU_COUNT,  FEATURE_COMMAND_LINE,
	FEATURE_EVENT_DESC, FEATURE_COMPRESSED, FEATURE_KERNEL_SYMBOLS,
};

void container_deinit(struct container *self)
{
	ZSTD_freeCCtx(self->zstd);
	buf_deinit(&self->build_ids.buf);
}

/* Writes the fields, and frees them. */
static void emit(struct container *self, struct fields *fields)
{
	self->size += fields->buf.len;
	output_write(self->out, buf_str(&fields->buf));
	buf_deinit(&fields->buf);
}

static void add_string(struct fields *to, struct str text)
{
	fields_u32(to, (uint32_t)fields_aligned(text.len + 1));
	fields_text(to, text);
}

/* Not prec's own arguments, which hold all of the command's. */
static void add_command_line(struct fields *to, struct str command)
{
	fields_u32(to, 3);
	add_string(to, STR("prec"));
	add_string(to, STR("--raw"));
	add_string(to, str_take(command, MIN(command.len, COMMAND_SIZE_MAX)));
}

static void add_event_names(const struct container *self, struct fields *to)
{
	fields_u32(to, (uint32_t)self->types->count);
	fields_u32(to, PERF_ATTR_SIZE);
	vec_foreach (type, self->types) {
		encode_attr(to, *type, self->origin);
		fields_u32(to, 1); /* its number of ids */
		add_string(to, str_from((*type)->type.name));
		fields_u64(to, (*type)->id);
	}
}

static void add_compression(const struct container *self, struct fields *to)
{
	uint64_t packed_size = self->size - self->data_start;

	fields_u32(to, COMPRESSION_VERSION);
	fields_u32(to, COMPRESSION_ZSTD);
	fields_u32(to, ZSTD_LEVEL);
	fields_u32(to, packed_size ? (uint32_t)(self->unpacked_size / packed_size) : 0);
	fields_u32(to, UNPACKED_SIZE_MAX);
}

static void add_feature(const struct container *self, struct fields *to, enum perf_feature feature)
{
	if (feature == FEATURE_BUILD_ID) {
		buf_add(&to->buf, buf_str(&self->build_ids.buf));
	} else if (feature == FEATURE_HOSTNAME) {
		add_string(to, str_from(self->system.nodename));
	} else if (feature == FEATURE_OS_RELEASE) {
		add_string(to, str_from(self->system.release));
	} else if (feature == FEATURE_ARCH) {
		add_string(to, str_from(self->system.machine));
	} else if (feature == FEATURE_CPU_COUNT) {
		fields_u32(to, self->cpu_count);
		fields_u32(to, self->cpu_count); /* online */
	} else if (feature == FEATURE_COMMAND_LINE) {
		add_command_line(to, buf_str(&self->origin->command));
	} else if (feature == FEATURE_EVENT_DESC) {
		add_event_names(self, to);
	} else if (feature == FEATURE_COMPRESSED) {
		add_compression(self, to);
	}
}

void container_note_features(const struct container *self, struct fields *records)
{
	static const enum perf_feature needed[] = { FEATURE_HOSTNAME, FEATURE_OS_RELEASE,
						    FEATURE_ARCH, FEATURE_EVENT_DESC };
	struct fields note = { .format = self->format };

	for (size_t i = 0; i < ARRAY_LEN(needed) && !self->is_pipe; i++) {
		note.buf.len = 0;
		fields_u64(&note, needed[i]);
		add_feature(self, &note, needed[i]);
		if (note.buf.len <= NOTE_LEN_MAX)
			encode_notes(records, NOTE_FEATURE, buf_str(&note.buf));
	}
	buf_deinit(&note.buf);
}

static void add_pipe_header(const struct container *self, struct fields *to)
{
	fields_u64(to, PERF_MAGIC);
	fields_u64(to, PERF_PIPE_HEADER_SIZE);
	vec_foreach (type, self->types) {
		size_t start = fields_start_record(to, RECORD_ATTR, 0);

		encode_attr(to, *type, self->origin);
		fields_u64(to, (*type)->id);
		fields_end_record(to, start);
	}
	for (size_t i = 1; i + 1 < ARRAY_LEN(features); i++) {
		size_t start = fields_start_record(to, RECORD_FEATURE, 0);

		fields_u64(to, features[i]);
		add_feature(self, to, features[i]);
		fields_padded(to, STR(""), fields_aligned(to->buf.len) - to->buf.len);
		fields_end_record(to, start);
	}
}

static void add_section(struct fields *to, uint64_t offset, uint64_t size)
{
	fields_u64(to, offset);
	fields_u64(to, size);
}

/* The mask is an array of the machine's longs. */
static void add_feature_mask(struct fields *to)
{
	unsigned word_bits = 8 * to->format.word_size;

	for (unsigned word = 0; word < 64 * PERF_FEATURE_WORDS / word_bits; word++) {
		uint64_t bits = 0;

		for (size_t i = 0; i < ARRAY_LEN(features); i++)
			bits |= (uint64_t)(features[i] / word_bits == word)
				<< features[i] % word_bits;
		fields_add(to, bits, to->format.word_size);
	}
}

/* Until the end, the records have no size, which tells readers that the recorder was killed. */
static void add_file_header(const struct container *self, struct fields *to, uint64_t data_size)
{
	uint64_t count = self->types->count;
	uint64_t attrs_start = PERF_FILE_HEADER_SIZE + count * sizeof(uint64_t);

	fields_u64(to, PERF_MAGIC);
	fields_u64(to, PERF_FILE_HEADER_SIZE);
	fields_u64(to, ATTR_ENTRY_SIZE);
	add_section(to, attrs_start, count * ATTR_ENTRY_SIZE);
	add_section(to, attrs_start + count * ATTR_ENTRY_SIZE, data_size);
	add_section(to, 0, 0);
	add_feature_mask(to);
	vec_foreach (type, self->types)
		fields_u64(to, (*type)->id);
	for (size_t i = 0; i < count; i++) {
		encode_attr(to, self->types->items[i], self->origin);
		add_section(to, PERF_FILE_HEADER_SIZE + i * sizeof(uint64_t), sizeof(uint64_t));
	}
}

static bool can_rewind(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && lseek(fd, 0, SEEK_CUR) == 0 &&
	       !(fcntl(fd, F_GETFL) & O_APPEND);
}

void container_start(struct container *self)
{
	struct fields header = { .format = self->format };

	self->build_ids.format = self->format;
	self->zstd = must_allocate(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	self->is_pipe = !can_rewind(self->out->fd);
	if (self->is_pipe)
		add_pipe_header(self, &header);
	else
		add_file_header(self, &header, 0);
	emit(self, &header);
	self->data_start = self->size;
}

static void add_block(struct container *self, struct str block)
{
	struct fields record = { .format = self->format };
	size_t start = fields_start_record(&record, RECORD_COMPRESSED, 0);
	size_t room = UINT16_MAX - record.buf.len;
	ZSTD_outBuffer packed = { buf_reserve(&record.buf, room), room, 0 };
	ZSTD_inBuffer plain = { block.ptr, block.len, 0 };

	/* There is room for the worst case, so only memory can be lacking. */
	if (ZSTD_compressStream2(self->zstd, &packed, &plain, ZSTD_e_flush) != 0)
		out_of_memory();
	record.buf.len += packed.pos;
	fields_end_record(&record, start);
	emit(self, &record);
}

void container_add_records(struct container *self, struct str records)
{
	self->unpacked_size += records.len;
	while (records.len && !self->out->write_errno) {
		struct str block =
			str_take(records, records.len < BLOCK_SIZE ? records.len : BLOCK_SIZE);

		add_block(self, block);
		records = str_skip(records, block.len);
	}
	output_flush(self->out);
}

void container_add_build_id(struct container *self, const char *path, const struct build_id *id,
			    bool in_kernel)
{
	struct fields *to = &self->build_ids;
	char len = (char)(id->len < BUILD_ID_PERF_LEN ? id->len : BUILD_ID_PERF_LEN);
	size_t start = fields_start_record(
		to, 0,
		MISC_BUILD_ID_SIZE | (in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER));

	fields_u32(to, HOST_PID);
	fields_padded(to, (struct str){ (const char *)id->bytes, (size_t)len }, BUILD_ID_PERF_LEN);
	fields_padded(to, (struct str){ &len, 1 }, sizeof(uint32_t));
	fields_text(to, str_from(path));
	fields_end_record(to, start);
}

static void rewrite_header(struct container *self, uint64_t data_size)
{
	struct fields header = { .format = self->format };
	struct output *out = self->out;

	add_file_header(self, &header, data_size);
	errno = EIO;
	if (!out->write_errno &&
	    pwrite(out->fd, header.buf.data, header.buf.len, 0) != (ssize_t)header.buf.len)
		out->write_errno = errno;
	buf_deinit(&header.buf);
}

void container_finish(struct container *self, struct str kernel_symbols)
{
	struct fields table = { .format = self->format }, sections = table;
	uint64_t data_size = self->size - self->data_start;
	uint64_t sections_start = self->size + ARRAY_LEN(features) * PERF_SECTION_ENTRY_SIZE;

	if (self->is_pipe)
		return;
	for (size_t i = 0; i < ARRAY_LEN(features); i++) {
		size_t start = sections.buf.len;

		if (features[i] == FEATURE_KERNEL_SYMBOLS)
			buf_add(&sections.buf, kernel_symbols);
		add_feature(self, &sections, features[i]);
		add_section(&table, sections_start + start, sections.buf.len - start);
	}
	emit(self, &table);
	emit(self, &sections);
	output_flush(self->out);
	rewrite_header(self, data_size);
}
