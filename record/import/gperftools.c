/* libprofiler's CPU profiles: counted stacks of run-time addresses, and then the memory map. */
#include <inttypes.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/diag.h"
#include "record/import/counts.h"
#include "record/import/memory_map.h"
#include "record/import/source.h"

#define HEADER_WORDS 5
#define DEPTH_MAX 65536 /* as in pprof */
/* libprofiler keeps 254 addresses, and then drops the leaf's if it is there twice. */
#define CUT_DEPTH 253
#define PERIOD_MAX_US ((uint64_t)3600 * 1000000)
/* Far more than the kernel's 65,530 mappings take. */
#define MAP_SIZE_MAX ((size_t)64 << 20)

struct profile {
	struct data_file *file;
	struct session *session;
	size_t word_size;
	bool swap;
	struct queued_sample model;
	site_list frames;
};

struct record {
	uint64_t offset, count, depth;
	struct cursor addresses;
};

/* There is no magic string, but the header starts with 0 and 3. */
static bool find_layout(struct str head, struct profile *profile)
{
	for (unsigned variant = 0; variant < 4; variant++) {
		struct cursor cur = { .rest = head, .swap = variant & 1 };
		size_t size = variant & 2 ? sizeof(uint32_t) : sizeof(uint64_t);
		uint64_t first = cursor_word(&cur, size), second = cursor_word(&cur, size);

		if (first == 0 && second == 3) {
			profile->word_size = size;
			profile->swap = cur.swap;
			return true;
		}
	}
	return false;
}

static bool claims(const struct saved_input *input)
{
	return find_layout(input->head, &(struct profile){ 0 });
}

/* Returns 1, or 0 if the file ends first, or -1. */
static int read_words(struct profile *profile, size_t count, struct cursor *ret, struct error *err)
{
	*ret = (struct cursor){ .swap = profile->swap };
	if (data_file_read(profile->file, count * profile->word_size, &ret->rest, err) < 0)
		return -1;
	return ret->rest.len == count * profile->word_size;
}

static int read_header(struct profile *profile, struct error *err)
{
	struct cursor cur;
	int status = read_words(profile, HEADER_WORDS, &cur, err);

	if (status < 0)
		return -1;
	if (!status)
		return data_file_damaged(profile->file, profile->file->offset, err,
					 "it ends inside its header");
	cursor_items(&cur, 2, profile->word_size);
	if (cursor_word(&cur, profile->word_size))
		return data_file_damaged(profile->file, 2 * profile->word_size, err,
					 "its version is not 0");

	uint64_t period_us = cursor_word(&cur, profile->word_size);
	if (!period_us || period_us > PERIOD_MAX_US)
		return data_file_damaged(profile->file, 3 * profile->word_size, err,
					 "the sampling period is %" PRIu64 " microseconds",
					 period_us);
	profile->model.period = period_us * NS_PER_US;
	return 0;
}

/* Returns 1, or 0 if the file ends first, or -1. The trailer is a record with a count of 0. */
static int read_record(struct profile *profile, struct record *ret, struct error *err)
{
	uint64_t offset = profile->file->offset;
	struct cursor cur;
	int status = read_words(profile, 2, &cur, err);

	if (status <= 0)
		return status;
	ret->offset = offset;
	ret->count = cursor_word(&cur, profile->word_size);
	ret->depth = cursor_word(&cur, profile->word_size);
	if (!ret->depth || ret->depth > DEPTH_MAX)
		return data_file_damaged(profile->file, offset, err,
					 "a stack has %" PRIu64 " frames", ret->depth);
	if (!ret->count && ret->depth != 1)
		return data_file_damaged(profile->file, offset, err, "a stack has no samples");
	return read_words(profile, ret->depth, &ret->addresses, err);
}

static int read_map(struct profile *profile, struct error *err)
{
	struct str text;

	if (data_file_read(profile->file, MAP_SIZE_MAX, &text, err) < 0)
		return -1;
	profile->model.comm = memory_map_add(profile->session, text, profile->file);
	return 0;
}

/* Checks the records, on the way to the map that follows them. */
static int find_map(struct profile *profile, struct error *err)
{
	struct record record;
	uint64_t total = 0;
	int status;

	while ((status = read_record(profile, &record, err)) > 0) {
		if (!record.count)
			return read_map(profile, err);
		if (counts_add(&total, record.count, profile->file, record.offset, err) < 0)
			return -1;
	}
	if (status == 0)
		diag_warn(
			"%s: offset %#" PRIx64
			": it ends before its memory map, so no frame has a name; a killed process leaves such a file, so let it exit, or stop the profiler with CPUPROFILESIGNAL",
			profile->file->name, profile->file->offset);
	return status;
}

static void add_record(struct profile *profile, struct record *record)
{
	struct queued_sample sample = profile->model;
	uint64_t leaf = 0;

	profile->frames.count = 0;
	for (uint64_t i = 0; i < record->depth; i++) {
		uint64_t addr = cursor_word(&record->addresses, profile->word_size);

		/* Old releases get the leaf from the signal's context and from the unwinder too. */
		if (i == 0)
			leaf = addr;
		else if (!addr || (i == 1 && addr == leaf))
			continue;
		vec_push(&profile->frames, session_site(profile->session, 0, addr, i > 0));
	}
	sample.repeat = record->count;
	sample.frame_count = (uint32_t)profile->frames.count;
	if (record->depth == CUT_DEPTH || record->depth == CUT_DEPTH + 1)
		sample.unwound.end = END_PROFILE_LIMIT;
	session_add_stack(profile->session, &sample, profile->frames.items);
}

static int add_records(struct profile *profile, struct error *err)
{
	struct record record;
	int status = 0;

	data_file_seek(profile->file, HEADER_WORDS * profile->word_size);
	while (session_wants_more(profile->session) &&
	       (status = read_record(profile, &record, err)) > 0 && record.count)
		add_record(profile, &record);
	vec_deinit(&profile->frames);
	return status < 0 ? -1 : 0;
}

static int read_profile(struct saved_input *input, struct error *err)
{
	struct profile profile = { .file = &input->file,
				   .session = input->session,
				   .model.cpu = CPU_UNKNOWN };

	find_layout(input->head, &profile);
	profile.model.type = session_add_event_type(
		input->session, (struct event_type){ .name = "cpu-clock",
						     .has_period = true,
						     .call_graph = CALL_GRAPH_FP });
	if (data_file_make_seekable(profile.file, err) < 0 || read_header(&profile, err) < 0 ||
	    find_map(&profile, err) < 0)
		return -1;
	return add_records(&profile, err);
}

const struct source source_gperftools = { .name = "gperftools",
					  .claims = claims,
					  .read = read_profile };
