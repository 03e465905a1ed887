/* gmon.out, from gcc -pg or opgprof: histograms of sampled addresses, and caller-callee arcs. */
#include <inttypes.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/diag.h"
#include "record/import/counts.h"
#include "record/import/estimate.h"
#include "record/import/gmon_program.h"

#define HEADER_SIZE 20
#define VERSION 1
#define UNIT_NAME_SIZE 15
/* gprof measures code, and shares a bin among functions, in steps of this many bytes. */
#define STEP 2
/* A wider bin is shared by this many evenly spread steps of it. */
#define PROBES_MAX 256
#define ONE_SAMPLE ((uint64_t)1 << 16)

enum tag {
	TAG_HISTOGRAM,
	TAG_ARC,
	TAG_BASIC_BLOCKS,
};

struct histogram {
	uint64_t low, high;
	uint32_t bin_count, rate;
	bool is_time;
};

struct raw_arc {
	uint64_t from, to, count;
};

struct gmon {
	struct data_file *file;
	const char *exe;
	struct gmon_program program;
	struct histogram first; /* its rate is 0 until there is one */
	uint64_t total, arcs_offset;
	bool has_full_bin;
	VEC(uint64_t) shares; /* by place, in fractions of ONE_SAMPLE */
	VEC(struct raw_arc) arcs;
	struct estimate estimate;
};

static bool claims(const struct saved_input *input)
{
	struct str rest = input->head;

	/* Folded stacks may start with these letters too, but have no NUL in them. */
	return str_cut_prefix(&rest, STR("gmon")) && str_find_char(rest, '\0');
}

static int wrong_program(const struct gmon *gmon, uint64_t offset, const char *why,
			 struct error *err)
{
	return error_set(
		err,
		"%s: offset %#" PRIx64
		": this is not a profile of %s, or it is damaged: %s; give --exe the very build that wrote it",
		gmon->file->name, offset, gmon->exe, why);
}

static int read_bytes(struct gmon *gmon, size_t size, struct cursor *ret, struct error *err)
{
	*ret = (struct cursor){ .swap = gmon->program.swap };
	if (data_file_read(gmon->file, size, &ret->rest, err) < 0)
		return -1;
	if (ret->rest.len < size)
		return data_file_damaged(gmon->file, gmon->file->offset, err,
					 "it ends inside a record");
	return 0;
}

static int read_header(struct gmon *gmon, struct error *err)
{
	struct cursor cur;

	if (read_bytes(gmon, HEADER_SIZE, &cur, err) < 0)
		return -1;
	cursor_u32(&cur);

	uint32_t version = cursor_u32(&cur);
	if (version == __builtin_bswap32(VERSION))
		return wrong_program(gmon, 4, "their byte orders differ", err);
	if (version != VERSION)
		return data_file_damaged(gmon->file, 4, err, "its version is %" PRIu32 ", not 1",
					 version);
	return 0;
}

static uint32_t place_of(struct gmon *gmon, const struct site *function)
{
	return estimate_place(&gmon->estimate, function, (struct place){ function, function });
}

static void add_bin(struct gmon *gmon, const struct histogram *histogram, uint32_t bin,
		    uint64_t count)
{
	uint64_t step_count = (histogram->high - histogram->low) / STEP;
	double scale = (double)step_count / histogram->bin_count;
	uint64_t first = (uint64_t)(scale * bin), width = (uint64_t)(scale * (bin + 1.0)) - first;
	uint64_t probes = width > PROBES_MAX ? PROBES_MAX : width ? width : 1;
	uint64_t whole = count * ONE_SAMPLE;

	for (uint64_t i = 0; i < probes; i++) {
		uint64_t step = histogram->low / STEP + first + i * width / probes;
		/* A function that starts anywhere in a step has all of it. */
		uint32_t place = place_of(
			gmon, gmon_program_function(&gmon->program, step * STEP + STEP - 1));

		vec_extend(&gmon->shares, (size_t)place + 1);
		gmon->shares.items[place] += whole * (i + 1) / probes - whole * i / probes;
	}
}

static int read_histogram_header(struct gmon *gmon, struct histogram *ret, struct error *err)
{
	size_t word_size = gmon->program.word_size;
	uint64_t offset = gmon->file->offset;
	struct cursor cur;

	if (read_bytes(gmon, 2 * word_size + 2 * sizeof(uint32_t) + UNIT_NAME_SIZE + 1, &cur, err) <
	    0)
		return -1;
	ret->low = cursor_word(&cur, word_size);
	ret->high = cursor_word(&cur, word_size);
	ret->bin_count = cursor_u32(&cur);
	ret->rate = cursor_u32(&cur);
	ret->is_time = str_starts_with(cur.rest, STR("seconds"));
	if (ret->low > ret->high ||
	    !gmon_program_fits_range(&gmon->program, ret->low, ret->high, ret->is_time))
		return wrong_program(gmon, offset, "its addresses do not fit that program's code",
				     err);
	if (!ret->rate || ret->rate > NS_PER_S)
		return data_file_damaged(gmon->file, offset, err, "the sampling rate is %" PRIu32,
					 ret->rate);
	if (!gmon->first.rate)
		gmon->first = *ret;
	if (ret->rate != gmon->first.rate || ret->is_time != gmon->first.is_time)
		return data_file_damaged(gmon->file, offset, err,
					 "its histograms differ in rate or unit");
	return 0;
}

static int read_histogram(struct gmon *gmon, struct error *err)
{
	struct histogram histogram;
	struct cursor cur;

	if (read_histogram_header(gmon, &histogram, err) < 0)
		return -1;
	for (uint32_t bin = 0; bin < histogram.bin_count; bin++) {
		uint64_t offset = gmon->file->offset;

		if (read_bytes(gmon, sizeof(uint16_t), &cur, err) < 0)
			return -1;

		uint16_t count = cursor_u16(&cur);
		if (counts_add(&gmon->total, count, gmon->file, offset, err) < 0)
			return -1;
		if (count)
			add_bin(gmon, &histogram, bin, count);
		if (count == UINT16_MAX)
			gmon->has_full_bin = true;
	}
	return 0;
}

static int read_arc(struct gmon *gmon, struct error *err)
{
	size_t word_size = gmon->program.word_size;
	struct raw_arc arc;
	struct cursor cur;

	if (!gmon->arcs.count)
		gmon->arcs_offset = gmon->file->offset;
	if (read_bytes(gmon, 2 * word_size + sizeof(uint32_t), &cur, err) < 0)
		return -1;
	arc.from = cursor_word(&cur, word_size);
	arc.to = cursor_word(&cur, word_size);
	arc.count = cursor_u32(&cur);
	/* operf 0.9.9 gives each sampled address an arc to itself. */
	if (arc.from != arc.to)
		vec_push(&gmon->arcs, arc);
	return 0;
}

static int skip_basic_blocks(struct gmon *gmon, struct error *err)
{
	struct cursor cur;
	int status = read_bytes(gmon, sizeof(uint32_t), &cur, err);

	for (uint32_t left = cursor_u32(&cur); status == 0 && left; left--)
		status = read_bytes(gmon, 2 * gmon->program.word_size, &cur, err);
	return status;
}

static int read_records(struct gmon *gmon, struct error *err)
{
	int status = 0;

	for (struct str tag; status == 0;) {
		uint64_t offset = gmon->file->offset;

		if (data_file_read(gmon->file, 1, &tag, err) < 0)
			return -1;
		if (!tag.len)
			break;
		if (*tag.ptr == TAG_HISTOGRAM)
			status = read_histogram(gmon, err);
		else if (*tag.ptr == TAG_ARC)
			status = read_arc(gmon, err);
		else if (*tag.ptr == TAG_BASIC_BLOCKS)
			status = skip_basic_blocks(gmon, err);
		else
			status = data_file_damaged(gmon->file, offset, err,
						   "no record has the tag %u", (uint8_t)*tag.ptr);
	}
	return status;
}

/* Rounding the running sum keeps the total, and each function within a sample of its share. */
static void add_self_counts(struct gmon *gmon)
{
	uint64_t sum = ONE_SAMPLE / 2, given = 0;

	for (uint32_t place = 0; place < gmon->shares.count; place++) {
		sum += gmon->shares.items[place];
		arcs_add_self(&gmon->estimate.arcs, place, sum / ONE_SAMPLE - given);
		given = sum / ONE_SAMPLE;
	}
}

/*
 * mcount records a rounded return address, and the one of its own call. opgprof records an exact
 * return address, and any place in the callee.
 */
static int add_arcs(struct gmon *gmon, struct error *err)
{
	struct gmon_program *program = &gmon->program;
	bool is_from_mcount = gmon->first.is_time;
	size_t misfits = 0;

	vec_foreach (arc, &gmon->arcs) {
		if (!gmon_program_may_return_to(program, is_from_mcount ? arc->to : arc->from)) {
			misfits++;
			continue;
		}

		const struct site *callee = gmon_program_function(program, arc->to);
		const struct site *caller =
			is_from_mcount ? gmon_program_caller(program, arc->from, callee)
				       : gmon_program_function(program, arc->from - 1);
		uint32_t from = place_of(gmon, caller), to = place_of(gmon, callee);

		arcs_add(&gmon->estimate.arcs, from, to, arc->count);
	}
	if (misfits > gmon->arcs.count / 2)
		return wrong_program(gmon, gmon->arcs_offset,
				     "that program has no calls where its arcs are", err);
	return 0;
}

static int add_samples(struct gmon *gmon, struct session *session, struct error *err)
{
	bool is_time = gmon->first.is_time;
	struct event_type type = { .name = is_time ? "cpu-clock" : "samples",
				   .has_period = is_time,
				   .call_graph = CALL_GRAPH_NONE };
	struct queued_sample model = {
		.type = session_add_event_type(session, type),
		.comm = session_keep_comm(session, str_basename(str_from(gmon->exe))),
		.period = NS_PER_S / gmon->first.rate,
		.cpu = CPU_UNKNOWN,
	};

	add_self_counts(gmon);
	if (add_arcs(gmon, err) < 0)
		return -1;
	if (gmon->has_full_bin)
		diag_warn(
			"%s: a count is at the format's limit of 65,535, so the hottest code is understated; profile a shorter run",
			gmon->file->name);
	return estimate_add_samples(&gmon->estimate, is_time ? ARCS_HOLD_CALLS : ARCS_HOLD_COSTS,
				    &model, session, err);
}

static int read_gmon(struct saved_input *input, struct error *err)
{
	struct gmon gmon = { .file = &input->file, .exe = input->settings->exe };
	int status = -1;

	if (!gmon.exe)
		return error_set(
			err,
			"%s: a gmon.out holds no names; add --exe PROGRAM, with the program that it is a profile of",
			gmon.file->name);
	if (gmon_program_open(&gmon.program, input, err) == 0 && read_header(&gmon, err) == 0 &&
	    read_records(&gmon, err) == 0)
		status = gmon.total ? add_samples(&gmon, input->session, err) : 0;
	estimate_deinit(&gmon.estimate);
	vec_deinit(&gmon.shares);
	vec_deinit(&gmon.arcs);
	return status;
}

const struct source source_gmon = {
	.name = "gprof", .takes_exe = true, .claims = claims, .read = read_gmon
};
