#include "filters/pmerge/merge.h"

#include "filters/pmerge/run.h"
#include "lib/base/diag.h"

/* This many runs of one level become one of the next, so open files grow with the logarithm. */
#define FAN_IN 16

typedef VEC(struct run *) run_list;

/* The runs that have a line left, as a heap with the least line on top. */
struct heap {
	struct run **runs;
	size_t count;
};

static bool precedes(const struct heap *heap, size_t a, size_t b)
{
	return str_compare(heap->runs[a]->line.stack, heap->runs[b]->line.stack) < 0;
}

static void swap(struct heap *heap, size_t a, size_t b)
{
	struct run *run = heap->runs[a];

	heap->runs[a] = heap->runs[b];
	heap->runs[b] = run;
}

static void sift_down(struct heap *heap, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count && precedes(heap, child + 1, child);
		if (!precedes(heap, child, at))
			break;
		swap(heap, at, child);
	}
}

/* Reads the next line of the run at this place. A run that has ended moves past the heap. */
static int advance(struct heap *heap, size_t at, struct error *err)
{
	int status = run_next(heap->runs[at], err);

	if (status == 0)
		swap(heap, at, --heap->count);
	if (status >= 0)
		sift_down(heap, at);
	return status < 0 ? -1 : 0;
}

/* Takes the least stack off every run that has it. Its text is kept in `stack`. */
static int take_least(struct heap *heap, struct buf *stack, struct folded_line *sum,
		      struct error *err)
{
	stack->len = 0;
	buf_add(stack, heap->runs[0]->line.stack);
	*sum = (struct folded_line){ .stack = buf_str(stack) };
	do {
		const struct folded_line *line = &heap->runs[0]->line;

		if (!weight_add(&sum->weight, line->weight) ||
		    !weight_add(&sum->before, line->before))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
		if (advance(heap, 0, err) < 0)
			return -1;
	} while (heap->count && str_equal(heap->runs[0]->line.stack, sum->stack));
	return 0;
}

static void drop_runs(run_list *runs, size_t first)
{
	for (; runs->count > first; runs->count--)
		run_destroy(vec_last(runs));
}

/* Merges the runs from `first` on, and takes them off the list. */
static int merge_runs(run_list *runs, size_t first, folded_visitor *visit, void *context,
		      struct error *err)
{
	struct heap heap = { runs->items + first, runs->count - first };
	struct buf stack = { 0 };
	struct folded_line sum;
	int status = 0;

	for (size_t at = heap.count; at-- && status == 0;)
		status = advance(&heap, at, err);
	while (status == 0 && heap.count) {
		status = take_least(&heap, &stack, &sum, err);
		if (status == 0 && !visit(&sum, context))
			break;
	}
	buf_deinit(&stack);
	drop_runs(runs, first);
	return status;
}

static int merge_full_levels(run_list *runs, struct error *err)
{
	while (runs->count >= FAN_IN &&
	       runs->items[runs->count - FAN_IN]->level == vec_last(runs)->level) {
		struct run *merged;

		if (run_create(&merged, err) < 0)
			return -1;
		merged->level = vec_last(runs)->level + 1;

		int status = merge_runs(runs, runs->count - FAN_IN, run_add, merged, err);
		vec_push(runs, merged);
		if (status < 0 || run_rewind(merged, err) < 0)
			return -1;
	}
	return 0;
}

static int add_run(struct profile *part, void *context, struct error *err)
{
	run_list *runs = context;
	struct run *run;

	if (run_create(&run, err) < 0)
		return -1;
	vec_push(runs, run);
	if (folded_visit(part, run_add, run, err) < 0 || run_rewind(run, err) < 0)
		return -1;
	return merge_full_levels(runs, err);
}

static int write_sum(struct profile *last_part, run_list *runs, struct output *out,
		     struct error *err)
{
	struct folded_sink sink = { out, last_part->differential, NULL };

	if (!runs->count)
		return folded_write(last_part, out, err);
	if (add_run(last_part, runs, err) < 0)
		return -1;
	meta_format(&last_part->meta, &out->buf);
	return merge_runs(runs, 0, folded_write_line, &sink, err);
}

int merge_files(char *const *paths, const struct merge_options *options, struct output *out,
		struct error *err)
{
	run_list runs = { 0 };
	struct folded_parts parts = { options->memory_max, add_run, &runs, options->label };
	struct profile profile;

	profile_init(&profile);

	int status = folded_read_parts(paths, &options->reading, &parts, &profile, err);
	if (status == 0 && meta_is_mixed(&profile.meta, "event"))
		diag_warn("these profiles count different events, so their sum may mean nothing");
	if (options->drop_meta)
		meta_deinit(&profile.meta);
	if (status == 0)
		status = write_sum(&profile, &runs, out, err);
	drop_runs(&runs, 0);
	vec_deinit(&runs);
	profile_deinit(&profile);
	return status;
}
