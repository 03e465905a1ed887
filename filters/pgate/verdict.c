#include "filters/pgate/verdict.h"

#include <math.h>
#include <stdio.h>

#include "lib/base/human.h"
#include "lib/names/label.h"
#include "lib/profile/heap.h"

#define NAME_COLUMNS 200
#define PATH_NAME_COLUMNS 60
/* Of a longer path, these many frames are shown at each end. */
#define PATH_HEAD 1
#define PATH_TAIL 10
#define PATH_PART_MOST 0.75

static const struct total_words {
	const char *label, *noun;
} total_words[TOTALS] = {
	[TOTAL_WEIGHT] = { "Total", "total" },
	[TOTAL_CPU] = { "CPU time", "CPU time" },
	[TOTAL_WALL] = { "Wall time", "wall time" },
};

static struct total_words words_of(const struct verdict *verdict, enum total which)
{
	const struct meta *meta = &verdict->runs->sides[NEW].meta;

	if (which == TOTAL_WEIGHT && meta_text_is(meta, "event", EVENT_HEAP_PEAK))
		return (struct total_words){ "Heap peak", "heap's peak" };
	if (which == TOTAL_WEIGHT && meta_text_is(meta, "event", EVENT_HEAP_UNFREED))
		return (struct total_words){ "Unfreed", "unfreed memory" };
	return total_words[which];
}

bool verdict_has_failure(const struct verdict *verdict)
{
	return verdict->findings.count || memchr(verdict->is_over, true, sizeof(verdict->is_over));
}

enum outcome verdict_outcome(const struct verdict *verdict)
{
	if (verdict->runs->problems.len)
		return OUTCOME_TROUBLE;
	return verdict_has_failure(verdict) ? OUTCOME_FAIL : OUTCOME_PASS;
}

void finding_set_amount(struct finding *finding, const struct runs *runs,
			const struct amount *amount)
{
	for (int side = BASE; side < SIDES; side++) {
		finding->weight[side] = amount->weight[side].mean;
		finding->share[side] =
			runs->sampling[side].runs ? runs_share(runs, amount, side) : 0;
	}
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = (a->excess < b->excess) - (a->excess > b->excess);

	if (!order)
		order = str_compare(a->name, b->name);
	return order ? order : (int)a->metric - (int)b->metric;
}

void verdict_sort(struct verdict *verdict)
{
	vec_sort(&verdict->findings, compare_findings);
}

static bool total_is_cpu_time(const struct verdict *verdict)
{
	const struct side *base = &verdict->runs->sides[BASE], *new = &verdict->runs->sides[NEW];

	return !new->lacks[TOTAL_CPU] &&
	       base->totals[TOTAL_CPU].mean ==
		       base->totals[TOTAL_WEIGHT].mean &&new->totals[TOTAL_CPU].mean ==
		       new->totals[TOTAL_WEIGHT].mean;
}

bool verdict_shows(const struct verdict *verdict, enum total which)
{
	return runs_give(verdict->runs, which) &&
	       (which != TOTAL_CPU || !total_is_cpu_time(verdict));
}

bool verdict_can_compare(const struct verdict *verdict, enum total which)
{
	const struct side *sides = verdict->runs->sides;

	return runs_have_base(verdict->runs) && runs_give(verdict->runs, which) &&
	       sides[BASE].totals[which].mean > 0 &&
	       (!verdict->runs->problems.len ||
		meta_has(&sides[BASE].meta, "unit") == meta_has(&sides[NEW].meta, "unit"));
}

double verdict_change(const struct verdict *verdict, enum total which)
{
	const struct side *sides = verdict->runs->sides;
	double base = sides[BASE].totals[which].mean;

	return (sides[NEW].totals[which].mean - base) / base;
}

uint32_t *verdict_path(const struct verdict *verdict, const struct finding *finding, size_t *count)
{
	const struct tree *tree = &verdict->runs->joint.tree;

	*count = 0;
	for (uint32_t node = finding->node; node != TREE_ROOT; node = tree_parent(tree, node))
		++*count;

	uint32_t *nodes = xcalloc(*count, sizeof(*nodes)), node = finding->node;
	for (size_t i = *count; i > 0; i--, node = tree_parent(tree, node))
		nodes[i - 1] = node;
	return nodes;
}

static void add_counted(struct buf *text, size_t count, const char *noun)
{
	human_count(text, count);
	buf_printf(text, " %s%s", noun, count == 1 ? "" : "s");
}

static void add_failures(struct buf *text, const struct verdict *verdict)
{
	size_t over = 0;

	vec_foreach (finding, &verdict->findings)
		over += finding->is_over_budget;
	if (verdict->findings.count > over) {
		add_counted(text, verdict->findings.count - over, "regression");
		buf_add(text, STR(", "));
	}
	if (over) {
		add_counted(text, over, "limit");
		buf_add(text, STR(" of the budget broken, "));
	}
	for (enum total which = 0; which < TOTALS; which++) {
		if (verdict->is_over[which])
			buf_printf(text, "the %s rose by more than %g%%, ",
				   words_of(verdict, which).noun,
				   100 * verdict->total_limits[which]);
	}
	text->len -= strlen(", ");
}

void verdict_add_headline(struct buf *text, const struct verdict *verdict)
{
	bool has_base = runs_have_base(verdict->runs);

	switch (verdict_outcome(verdict)) {
	case OUTCOME_PASS:
		buf_printf(text, "PASS: %s%s%s", has_base ? "no regression" : "",
			   has_base && verdict->limits ? ", and " : "",
			   verdict->limits ? "within the budget" : "");
		if (verdict->runs->is_heap)
			buf_printf(text, ", for the %s", words_of(verdict, TOTAL_WEIGHT).noun);
		break;
	case OUTCOME_FAIL:
		buf_add(text, STR("FAIL: "));
		add_failures(text, verdict);
		break;
	case OUTCOME_TROUBLE:
		buf_add(text, STR("NO VERDICT: the recordings are not good enough"));
		break;
	}
}

/* A mean of weights, with decimals only where it is small. */
static struct weight weight_near(double number)
{
	char text[32];
	struct weight weight;

	snprintf(text, sizeof(text), "%.*f", number < 100 ? 6 : 0, number);
	return weight_parse(str_from(text), &weight) == WEIGHT_VALID ? weight
								     : weight_of(UINT64_MAX);
}

static void add_weight(struct buf *text, const struct side *side, double weight)
{
	struct profile described = { .meta = side->meta };
	struct overview overview;
	struct buf amount = { 0 };

	overview_init(&overview, &described, weight_near(weight), NULL);
	units_add_weight(&amount, &overview.units, overview.sum);
	/* The unit may be an event's name, from the file. */
	verdict_add_name(text, buf_str(&amount));
	overview_deinit(&overview);
	buf_deinit(&amount);
}

static void add_side(struct buf *text, const struct side *side, enum total which)
{
	const struct spread *total = &side->totals[which];
	bool is_count = meta_text_is(&side->meta, "unit", "samples");

	if (which == TOTAL_WEIGHT)
		add_weight(text, side, total->mean);
	else
		human_duration(text, total->mean);
	if (side->runs.count > 1 && total->mean > 0) {
		buf_printf(text, " (mean of %zu runs, \u00b1%.1f%%)", side->runs.count,
			   100 * sqrt(total->squares / (double)(side->runs.count - 1)) /
				   total->mean);
	} else if (heap_is_profile(&side->meta) && side->total_variance > 0) {
		buf_add(text, STR(" \u00b1 "));
		add_weight(text, side, ceil(2 * sqrt(side->total_variance)));
	} else if (which == TOTAL_WEIGHT && side->samples > 0 && !is_count) {
		buf_add(text, STR(" ("));
		add_counted(text, (size_t)fmin(1e18, round(side->samples)), "sample");
		buf_add_char(text, ')');
	}
}

void verdict_add_total(struct buf *text, const struct verdict *verdict, enum total which)
{
	buf_printf(text, "%s: ", words_of(verdict, which).label);
	if (runs_have_base(verdict->runs)) {
		if (verdict_can_compare(verdict, which))
			buf_printf(text, "%+.1f%%, ", 100 * verdict_change(verdict, which));
		buf_add(text, STR("from "));
		add_side(text, &verdict->runs->sides[BASE], which);
		buf_add(text, STR(" to "));
	}
	add_side(text, &verdict->runs->sides[NEW], which);
	if (which == TOTAL_WEIGHT && total_is_cpu_time(verdict))
		buf_add(text, STR(" of CPU time"));
}

void verdict_add_totals(struct buf *lines, const struct verdict *verdict)
{
	for (enum total which = 0; which < TOTALS; which++) {
		if (!verdict_shows(verdict, which))
			continue;
		verdict_add_total(lines, verdict, which);
		buf_add_char(lines, '\n');
	}
}

/* "12.0% (481 ms)" */
static void add_amount(struct buf *text, const struct verdict *verdict,
		       const struct finding *finding, int side)
{
	units_add_share(text, finding->share[side]);
	if (finding->weight[side] <= 0)
		return;
	buf_add(text, STR(" ("));
	add_weight(text, &verdict->runs->sides[side], finding->weight[side]);
	buf_add_char(text, ')');
}

void verdict_add_change(struct buf *text, const struct verdict *verdict,
			const struct finding *finding)
{
	const char *metric = metric_words[finding->metric];

	if (finding->is_over_budget) {
		buf_printf(text, "%s is ", metric);
		add_amount(text, verdict, finding, NEW);
		buf_printf(text, ", over its limit of %g%%", 100 * finding->limit);
		return;
	}
	buf_printf(text, "%s rose by ", metric);
	if (verdict->runs->is_heap)
		add_weight(text, &verdict->runs->sides[NEW],
			   round(finding->weight[NEW] - finding->weight[BASE]));
	else
		buf_printf(text, "%.1f%s", 100 * finding->excess,
			   verdict->is_absolute ? "% of the base's total" : " points");
	buf_add(text, STR(", from "));
	add_amount(text, verdict, finding, BASE);
	buf_add(text, STR(" to "));
	add_amount(text, verdict, finding, NEW);
}

void verdict_add_path(struct buf *text, const struct verdict *verdict,
		      const struct finding *finding)
{
	size_t count;
	uint32_t *nodes = verdict_path(verdict, finding, &count);

	for (size_t i = 0; i < count; i++) {
		if (i == PATH_HEAD && count > PATH_HEAD + PATH_TAIL + 1) {
			buf_printf(text, " > (%zu more)", count - PATH_HEAD - PATH_TAIL);
			i = count - PATH_TAIL;
		}
		if (i)
			buf_add(text, STR(" > "));
		label_add_name(text, profile_name(&verdict->runs->joint, nodes[i]),
			       PATH_NAME_COLUMNS);
	}
	if (finding->path_part < PATH_PART_MOST)
		buf_printf(text, " (%.0f%% of it is on this path)",
			   fmax(1, 100 * finding->path_part));
	free(nodes);
}

void verdict_add_name(struct buf *text, struct str name)
{
	label_add_name(text, name, NAME_COLUMNS);
}

void verdict_add_notes(struct buf *lines, const struct verdict *verdict)
{
	if (verdict->least_rise > 0) {
		add_counted(lines, verdict->tests, verdict->is_absolute ? "weight" : "share");
		buf_printf(lines, " tested; a function at %g%% would fail at about %.1f%%\n",
			   100 * TYPICAL_SHARE, 100 * (TYPICAL_SHARE + verdict->least_rise));
	}
	buf_add(lines, buf_str(&verdict->runs->notes));
}
