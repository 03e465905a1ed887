#include "lib/analysis/comparison.h"

#include <jansson.h>
#include <math.h>

#include "lib/base/human.h"
#include "lib/profile/heap.h"

#define ARROW " \u2192 "
/* From this ratio of the totals on, the reader is reminded that runs may differ in length. */
#define UNEVEN_RATIO 1.25
/* Room for the rounding of a scaled total. */
#define SCALE_SLACK (1 + 1e-9)

static struct meta meta_of_side(const struct meta *whole, const char *key)
{
	json_t *side = json_object_get(whole->object, key);
	struct meta meta = { whole->object ? must_allocate(json_copy(whole->object)) : NULL };

	meta_remove(&meta, "before");
	meta_remove(&meta, "after");
	/* Totals that are given for neither side in particular are taken for those after. */
	if (strcmp(key, "before") == 0) {
		meta_remove(&meta, "samples");
		meta_remove(&meta, "weight");
	}
	if (side && json_object_update(meta.object, side) < 0)
		out_of_memory();
	return meta;
}

static int init_column(struct profile *column, const struct profile *differential,
		       enum profile_side side, struct weight *sum, struct error *err)
{
	*column = (struct profile){
		.names = differential->names,
		.tree = differential->tree,
		.meta = meta_of_side(&differential->meta, side == SIDE_BEFORE ? "before" : "after"),
	};
	*sum = weight_of(0);
	vec_foreach (stack, &differential->stacks) {
		struct weight weight = side == SIDE_BEFORE ? stack->before : stack->weight;

		if (!weight_add(sum, weight))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
		if (!weight_is_zero(weight))
			vec_push(&column->stacks,
				 (struct stack){ .node = stack->node, .weight = weight });
	}
	return 0;
}

/* Makes the recording's total one that the scaled stacks can be held against. */
static void scale_total(struct meta *meta, double scale)
{
	if (scale > 0 && meta_has(meta, "weight"))
		meta_set_number(
			meta, "weight",
			weight_from_double(meta_double(meta, "weight") * scale * SCALE_SLACK));
	else
		meta_remove(meta, "weight");
}

static double period_of(const struct overview *side, double scale)
{
	const struct meta *meta = &side->meta;

	if (meta_has(meta, "weight") && !side->totals_hold)
		return 0;
	if (side->totals_hold && meta_double(meta, "samples") > 0)
		return meta_double(meta, "weight") / meta_double(meta, "samples");
	return meta_text_is(meta, "unit", "samples") ? scale : 0;
}

/* The period of equal samples that would be as noisy as the side's own. */
static double noisy_period_of(const struct overview *side, double scale)
{
	double samples = meta_double(&side->meta, "samples"),
	       uneven = meta_double(&side->meta, "uneven");

	return period_of(side, scale) * (samples > 0 ? samples / fmax(1, samples - uneven) : 1);
}

static void find_noise(struct comparison *comparison, const struct overview *first,
		       const struct overview *second)
{
	double periods[] = { noisy_period_of(first, comparison->scale),
			     noisy_period_of(second, 1) };
	struct heap_estimate heaps[2];

	/* A side with few sampled blocks, or none, says little of its own period. */
	if (heap_own_estimate(&first->meta, &heaps[0]) &&
	    heap_own_estimate(&second->meta, &heaps[1]) && comparison->scale > 0)
		periods[0] = periods[1] =
			(heap_period(heaps[0]) * comparison->scale + heap_period(heaps[1])) / 2;
	if (periods[0] <= 0 || periods[1] <= 0)
		return;
	comparison->noise.before_period = periods[comparison->is_negated];
	comparison->noise.after_period = periods[!comparison->is_negated];
	/* Filters may have dropped stacks since, which count as outside every frame. */
	if (comparison->is_scaled)
		comparison->noise.fixed_total =
			fmax(meta_double(&second->meta, "weight"),
			     fmax(weight_to_double(first->sum), weight_to_double(second->sum)));
}

int comparison_init(struct comparison *comparison, const struct profile *differential,
		    bool is_negated, const char *unit_word, struct error *err)
{
	const struct meta *meta = &differential->meta;
	struct overview *first = is_negated ? &comparison->after : &comparison->before;
	struct overview *second = is_negated ? &comparison->before : &comparison->after;
	struct profile *columns = comparison->columns;
	struct weight sums[2];

	*comparison = (struct comparison){ .is_negated = is_negated, .scale = 1 };
	if (meta_has(meta, META_SCALE) || meta_is_mixed(meta, META_SCALE)) {
		comparison->scale = meta_double(meta, META_SCALE);
		comparison->is_scaled =
			weight_compare(meta_number(meta, META_SCALE), weight_of(1)) != 0;
	}
	if (init_column(&columns[0], differential, SIDE_BEFORE, &sums[0], err) < 0 ||
	    init_column(&columns[1], differential, SIDE_AFTER, &sums[1], err) < 0)
		return -1;
	if (comparison->is_scaled)
		scale_total(&columns[0].meta, comparison->scale);
	overview_init(first, &columns[0], sums[0], unit_word);
	overview_init(second, &columns[1], sums[1], unit_word);
	find_noise(comparison, first, second);
	return 0;
}

void comparison_deinit(struct comparison *comparison)
{
	overview_deinit(&comparison->before);
	overview_deinit(&comparison->after);
	for (size_t i = 0; i < ARRAY_LEN(comparison->columns); i++) {
		vec_deinit(&comparison->columns[i].stacks);
		meta_deinit(&comparison->columns[i].meta);
	}
}

static void add_sample_count(struct buf *text, const struct comparison *comparison,
			     const struct overview *side)
{
	bool is_first = (side == &comparison->before) != comparison->is_negated;
	double period = period_of(side, is_first ? comparison->scale : 1);

	human_count(text, weight_from_double(weight_to_double(side->sum) / period + 0.5).whole);
}

/* Adds the key's text, or both sides' if they differ. */
static void add_texts(struct buf *text, const struct comparison *comparison, const char *key)
{
	const char *before = meta_text(&comparison->before.meta, key);
	const char *after = meta_text(&comparison->after.meta, key);

	if (before && after && strcmp(before, after) != 0)
		buf_printf(text, "%s" ARROW "%s", before, after);
	else if (before || after)
		buf_add(text, str_from(after ? after : before));
}

void comparison_add_summary(struct buf *text, const struct comparison *comparison)
{
	const struct overview *before = &comparison->before, *after = &comparison->after;
	struct change change = change_judge(&comparison->noise, before->sum, after->sum);
	const char *event = meta_text(&after->meta, "event");

	units_add_cell(text, &after->units, before->sum);
	buf_add(text, STR(ARROW));
	units_add_weight(text, &after->units, after->sum);
	if (!weight_is_zero(before->sum) && (!comparison->is_scaled || change_is_clear(change))) {
		buf_add(text, STR(", "));
		change_add_percent(text, change);
		if (change.verdict == VERDICT_NOISE)
			buf_add(text, STR(", within noise"));
	}
	if (comparison->is_scaled)
		buf_add(text, STR(", normalized"));
	if (comparison_knows_noise(comparison) && !heap_is_profile(&after->meta) &&
	    (comparison->is_scaled || after->units.samples_per_weight > 0)) {
		buf_add(text, STR(OVERVIEW_SEPARATOR));
		add_sample_count(text, comparison, before);
		buf_add(text, STR(ARROW));
		add_sample_count(text, comparison, after);
		buf_add(text, STR(" samples"));
	}
	if (event && event != after->units.word) {
		buf_add(text, STR(OVERVIEW_SEPARATOR));
		add_texts(text, comparison, "event");
	}
}

void comparison_add_commands(struct buf *text, const struct comparison *comparison)
{
	add_texts(text, comparison, "command");
}

static void warn_of_lengths(struct buf *lines, const struct comparison *comparison)
{
	double before = weight_to_double(comparison->before.sum);
	double after = weight_to_double(comparison->after.sum);

	if (comparison->is_scaled) {
		buf_printf(lines, "%s is scaled", comparison->is_negated ? "after" : "before");
		if (comparison->scale > 0)
			buf_printf(lines, " by %.3g", comparison->scale);
		buf_add(lines, STR(", so these are changes of share: if one part shrinks, "
				   "the rest grows\n"));
	} else if (fmax(before, after) >= UNEVEN_RATIO * fmin(before, after) &&
		   !heap_is_profile(&comparison->after.meta)) {
		buf_add(lines,
			STR("if the runs did unequal work, compare shares with pdelta -n\n"));
	}
}

static void warn_if_unlike(struct buf *lines, const struct comparison *comparison, const char *key)
{
	const char *before = meta_text(&comparison->before.meta, key);
	const char *after = meta_text(&comparison->after.meta, key);
	size_t start = lines->len;

	if (!before || !after || strcmp(before, after) == 0)
		return;
	buf_printf(lines, "the %ss differ: %s before, %s after", key, before, after);
	for (size_t i = start; i < lines->len; i++) {
		if (lines->data[i] == '\n')
			lines->data[i] = ' ';
	}
	buf_add_char(lines, '\n');
}

static bool has_line(struct str lines, struct str line)
{
	while (lines.len) {
		if (str_equal(str_split(&lines, '\n'), line))
			return true;
	}
	return false;
}

/* A line that both sides have is added once, with the side after. */
static void add_side_lines(struct buf *lines, struct str own, struct str other, bool is_after)
{
	while (own.len) {
		struct str line = str_split(&own, '\n');
		bool is_shared = has_line(other, line);

		if (is_shared && !is_after)
			continue;
		buf_printf(lines, "%s%.*s\n",
			   is_shared  ? ""
			   : is_after ? "after: "
				      : "before: ",
			   (int)line.len, line.ptr);
	}
}

void comparison_add_lines(struct buf *lines, struct str before, struct str after)
{
	add_side_lines(lines, before, after, false);
	add_side_lines(lines, after, before, true);
}

void comparison_add_caveats(struct buf *lines, const struct comparison *comparison)
{
	struct buf before = { 0 }, after = { 0 };

	if (comparison->is_negated)
		buf_add(lines, STR("negated: the second column is taken for the run before\n"));
	warn_of_lengths(lines, comparison);
	if (!comparison_knows_noise(comparison) && meta_exists(&comparison->after.meta))
		buf_add(lines, STR("sample counts are unknown, so any change may be noise\n"));
	else if (!comparison_knows_noise(comparison))
		buf_add(lines,
			STR("with no sample counts from pcollapse --meta, any change may be noise\n"));
	warn_if_unlike(lines, comparison, "event");
	warn_if_unlike(lines, comparison, "sampler");
	overview_add_caveats(&before, &comparison->before);
	overview_add_caveats(&after, &comparison->after);
	comparison_add_lines(lines, buf_str(&before), buf_str(&after));
	buf_deinit(&before);
	buf_deinit(&after);
}
