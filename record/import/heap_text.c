/*
 * The heap profiles of gperftools and jemalloc: a header, stacks of return addresses with their
 * counts, and then the memory map. Counts are "BLOCKS: BYTES [BLOCKS: BYTES]", in use and
 * allocated.
 *
 *   heap profile: COUNTS @ heapprofile          heap_v2/INTERVAL
 *   COUNTS @ 0x4011f6 0x401234                    t*: COUNTS
 *                                               @ 0x4011f6 0x401234
 *                                                 t*: COUNTS
 *                                                 t0: COUNTS
 */
#include <math.h>

#include "lib/base/diag.h"
#include "lib/input/signatures.h"
#include "lib/names/symbol.h"
#include "lib/profile/heap.h"
#include "record/import/memory_map.h"
#include "record/import/source.h"

#define MAP_HEADING "MAPPED_LIBRARIES:"
/* The frames that each keeps of a stack. jemalloc's own are among them. */
#define HEAP_PROFILER_DEPTH 32
#define TCMALLOC_SAMPLE_DEPTH 31
#define JEMALLOC_DEPTH 128
/* Up to here, a double holds every whole number. */
#define TOTAL_MAX 0x1p53

enum measure {
	UNFREED,
	ALLOCATED,
	ALLOCATIONS,
	MEASURES,
};

static const char *const events[MEASURES] = { EVENT_HEAP_UNFREED, EVENT_HEAP_ALLOCATED,
					      EVENT_HEAP_ALLOCATIONS };

struct counts {
	struct blocks {
		uint64_t count, bytes;
	} in_use, allocated;
};

struct heap_stack {
	uint64_t weights[MEASURES];
	size_t first_frame, frame_count;
	bool is_cut;
};

struct dump {
	struct saved_input *input;
	size_t line_number;
	uint64_t interval; /* the mean bytes between samples; 0 if every block is there */
	size_t cut_depth;
	bool counts_freed;  /* if not, there is only UNFREED */
	bool awaits_counts; /* of the last stack */
	VEC(struct heap_stack) stacks;
	site_list frames;
	double totals[MEASURES], variances[MEASURES];
};

static enum measure count_measures(const struct dump *dump)
{
	return dump->counts_freed ? MEASURES : UNFREED + 1;
}

static int damaged(const struct dump *dump, const char *what, struct error *err)
{
	return error_set(err, "%s:%zu: %s; the heap profile is damaged", dump->input->file.name,
			 dump->line_number, what);
}

static bool take_blocks(struct str text, struct blocks *ret)
{
	return str_to_u64(str_trim(str_split(&text, ':')), &ret->count) &&
	       str_to_u64(str_trim(text), &ret->bytes);
}

static bool take_counts(struct str *line, struct counts *ret)
{
	bool is_read = str_find_char(*line, ']') &&
		       take_blocks(str_split(line, '['), &ret->in_use) &&
		       take_blocks(str_split(line, ']'), &ret->allocated);

	*line = str_trim_left(*line);
	return is_read;
}

static int read_gperftools_header(struct dump *dump, struct str line, struct error *err)
{
	struct counts all;

	str_split(&line, ':');
	if (!take_counts(&line, &all) || !str_equal(str_take_word(&line), STR("@")))
		return damaged(dump, "the header's counts cannot be read", err);

	struct str kind = str_trim(line);
	dump->counts_freed = all.allocated.count > 0;
	dump->cut_depth = HEAP_PROFILER_DEPTH;
	if (str_equal(kind, STR("heapprofile")))
		return 0;
	if (!str_cut_prefix(&kind, STR("heap_v2/")) || !str_to_u64(kind, &dump->interval))
		return error_set(
			err,
			"%s: this heap profile is of the kind '%.*s', and prec reads heapprofile and heap_v2; if Go wrote it, leave out debug=1 and give it to pcollapse",
			dump->input->file.name, STR_BRIEF(str_trim(line)));
	/* tcmalloc's sampler forgets freed blocks, and repeats the counts of those in use. */
	if (all.allocated.bytes == all.in_use.bytes)
		dump->counts_freed = false;
	dump->cut_depth = TCMALLOC_SAMPLE_DEPTH;
	return 0;
}

static int read_header(struct dump *dump, struct str line, struct error *err)
{
	if (!str_cut_prefix(&line, STR("heap_v2/")))
		return read_gperftools_header(dump, line, err);
	dump->cut_depth = JEMALLOC_DEPTH;
	return str_to_u64(line, &dump->interval) ? 0
						 : damaged(dump, "the interval is too large", err);
}

/* A program may have the allocator linked in, with a prefix on its names. */
static bool is_allocator_function(struct str name)
{
	static const char *const prefixes[] = { "prof_backtrace", "je_", "_rjem_", "_ZN8tcmalloc" };
	static const char *const names[] = { "malloc",   "calloc",         "realloc",
					     "mallocx",  "rallocx",        "aligned_alloc",
					     "memalign", "posix_memalign", "valloc" };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		if (str_starts_with(name, str_from(prefixes[i])))
			return true;
	}
	str_cut_prefix(&name, STR("tc_"));
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		if (str_equal(name, str_from(names[i])))
			return true;
	}
	return symbol_is_operator_new(name);
}

static bool is_in_allocator(struct dump *dump, const struct site *site)
{
	struct str path = str_from(site->module->path ?: "");

	if (str_find(path, STR("/libjemalloc.")) || str_find(path, STR("/libtcmalloc")))
		return true;

	struct named_site named = naming_look_up(dump->input->naming, site);
	return is_allocator_function(named.frames[named.frame_count - 1].name);
}

/* As in a recording, the leaf is the caller of malloc. */
static int add_stack(struct dump *dump, struct str addresses, struct error *err)
{
	struct heap_stack stack = { .first_frame = dump->frames.count };
	size_t depth = 0;

	for (addresses = str_trim(addresses); addresses.len; depth++) {
		struct str word = str_take_word(&addresses);
		uint64_t addr;

		if (!str_cut_prefix(&word, STR("0x")) || !str_hex_to_u64(word, &addr))
			return damaged(dump, "a stack has something other than an address", err);
		if (!addr)
			continue;

		const struct site *site = session_site(dump->input->session, 0, addr, true);
		if (stack.frame_count || !is_in_allocator(dump, site)) {
			vec_push(&dump->frames, site);
			stack.frame_count++;
		}
	}
	stack.is_cut = depth == dump->cut_depth;
	vec_push(&dump->stacks, stack);
	dump->awaits_counts = true;
	return 0;
}

/*
 * What each sampled block stands for, as pprof and jeprof have it: the inverse of the chance of a
 * block of the mean size. jemalloc 5.3 adjusts its counts so that this holds for mixed sizes too.
 */
static double scale_of(const struct dump *dump, struct blocks blocks)
{
	if (!dump->interval || !blocks.count || !blocks.bytes)
		return 1;
	return -1 / expm1(-(double)blocks.bytes / (double)blocks.count / (double)dump->interval);
}

static int add_counts(struct dump *dump, struct counts counts, struct error *err)
{
	for (enum measure measure = 0; measure < count_measures(dump); measure++) {
		struct blocks blocks = measure == UNFREED ? counts.in_use : counts.allocated;
		double scale = scale_of(dump, blocks);
		double sampled = (double)(measure == ALLOCATIONS ? blocks.count : blocks.bytes);
		double weight = round(sampled * scale);

		dump->totals[measure] += weight;
		if (dump->totals[measure] > TOTAL_MAX)
			return damaged(dump, "the counts add up to more than 2^53", err);
		if (dump->interval > 1 && blocks.count)
			dump->variances[measure] +=
				sampled * sampled / (double)blocks.count * scale * (scale - 1);
		vec_last(&dump->stacks).weights[measure] = (uint64_t)weight;
	}
	dump->awaits_counts = false;
	return 0;
}

static int read_gperftools_line(struct dump *dump, struct str line, struct error *err)
{
	struct counts counts;

	if (!take_counts(&line, &counts) || !str_equal(str_take_word(&line), STR("@")))
		return damaged(dump, "expected counts and a stack", err);
	return add_stack(dump, line, err) < 0 ? -1 : add_counts(dump, counts, err);
}

static int read_jemalloc_line(struct dump *dump, struct str line, struct error *err)
{
	struct counts counts;

	/* A stack's first line is the sum over its threads. The lines after it only break that
	 * down. */
	if (!str_cut_prefix(&line, STR("t*:"))) {
		if (dump->awaits_counts)
			return damaged(dump, "expected the counts of the stack above", err);
		return str_cut_prefix(&line, STR("@")) ? add_stack(dump, line, err) : 0;
	}
	if (!take_counts(&line, &counts))
		return damaged(dump, "the counts cannot be read", err);
	if (dump->awaits_counts)
		return add_counts(dump, counts, err);
	if (dump->stacks.count)
		return damaged(dump, "these counts have no stack", err);
	/* Only with prof_accum. */
	dump->counts_freed = counts.allocated.count > 0;
	return 0;
}

static int read_stacks(struct dump *dump, struct str text, struct error *err)
{
	bool is_jemalloc = signature_is_jemalloc_heap(text);
	int status = 0;

	while (text.len && status == 0) {
		struct str line = str_trim(str_split(&text, '\n'));

		if (!dump->line_number++)
			status = read_header(dump, line, err);
		else if (line.len)
			status = (is_jemalloc ? read_jemalloc_line
					      : read_gperftools_line)(dump, line, err);
	}
	return status;
}

static void write_report(const struct dump *dump, struct sampler_report *report)
{
	struct heap_estimate estimates[MEASURES] = { 0 };
	struct meta meta = { 0 };

	for (enum measure measure = 0; measure < count_measures(dump); measure++) {
		estimates[measure] = (struct heap_estimate){ dump->totals[measure],
							     sqrt(dump->variances[measure]) };
		heap_set_estimate(&meta, str_from(events[measure]), estimates[measure]);
	}
	meta_set_number(&meta, META_HEAP_INTERVAL, weight_of(dump->interval ?: 1));
	meta_format(&meta, &report->meta_line);
	meta_deinit(&meta);
	buf_add(&report->figures, STR("in use "));
	heap_add_estimate(&report->figures, &units_of_bytes, estimates[UNFREED]);
	if (dump->counts_freed) {
		buf_add(&report->figures, STR("; allocated "));
		heap_add_estimate(&report->figures, &units_of_bytes, estimates[ALLOCATED]);
	}
}

static void add_samples(const struct dump *dump, const char *comm)
{
	struct saved_input *input = dump->input;
	const struct event_type **types = arena_alloc(&input->arena, MEASURES * sizeof(*types));

	for (enum measure measure = 0; measure < MEASURES; measure++)
		types[measure] = session_add_event_type(
			input->session, (struct event_type){ .name = events[measure],
							     .has_period = true,
							     .is_allocation = true,
							     .call_graph = CALL_GRAPH_FP });
	input->origin->types = types;
	input->origin->type_count = count_measures(dump);
	write_report(dump, &input->origin->report);
	vec_foreach (stack, &dump->stacks) {
		struct queued_sample sample = { .comm = comm,
						.cpu = CPU_UNKNOWN,
						.repeat = 1,
						.frame_count = (uint32_t)stack->frame_count };

		if (stack->is_cut)
			sample.unwound.end = END_PROFILE_LIMIT;
		for (enum measure measure = 0; measure < count_measures(dump); measure++) {
			sample.type = types[measure];
			sample.period = stack->weights[measure];
			if (sample.period && session_wants_more(input->session))
				session_add_stack(input->session, &sample,
						  stack->frame_count
							  ? dump->frames.items + stack->first_frame
							  : NULL);
		}
	}
}

static int read_dump(struct saved_input *input, struct error *err)
{
	struct dump dump = { .input = input };
	struct str text;

	if (data_file_read(&input->file, SIZE_MAX, &text, err) < 0)
		return -1;

	const char *map = str_find(text, STR("\n" MAP_HEADING)), *comm = NULL;
	if (map) {
		comm = memory_map_add(input->session, str_between(map, str_end(text)),
				      &input->file);
	} else {
		diag_warn(
			"%s: it ends before its memory map, so stacks may be missing, and no frame has a name",
			input->file.name);
		input->outcome.partial = PARTIAL_CUT;
		map = str_find_last_char(text, '\n') ?: str_end(text);
	}

	int status = read_stacks(&dump, str_between(text.ptr, map), err);
	if (status == 0 && dump.totals[UNFREED] + dump.totals[ALLOCATED] <= 0)
		status = error_set(
			err,
			"%s: no sampled block was in use; dump while the program runs, or sample more often with lg_prof_sample or TCMALLOC_SAMPLE_PARAMETER",
			input->file.name);
	if (status == 0)
		add_samples(&dump, comm);
	vec_deinit(&dump.stacks);
	vec_deinit(&dump.frames);
	return status;
}

static bool claims_gperftools(const struct saved_input *input)
{
	return signature_is_gperftools_heap(input->head);
}

static bool claims_jemalloc(const struct saved_input *input)
{
	return signature_is_jemalloc_heap(input->head);
}

const struct source source_gperftools_heap = { .name = "gperftools",
					       .claims = claims_gperftools,
					       .read = read_dump };
const struct source source_jemalloc = { .name = "jemalloc",
					.claims = claims_jemalloc,
					.read = read_dump };
