#include "filters/preport/report.h"
#include "lib/analysis/calls.h"
#include "lib/profile/percent.h"
#include "lib/tool/view.h"

const char *const grouping_words[] = {
	[BY_FUNCTION] = "function", [BY_MODULE] = "module", [BY_FILE] = "file",
	[BY_LINE] = "line",         [BY_COMM] = "comm",     NULL,
};

const char *report_role_word(const struct report *report, const struct row *row)
{
	static const char *const words[] = { [ROLE_CALLER] = "caller",
					     [ROLE_CALLEE] = "callee",
					     [ROLE_COMM] = "comm",
					     [ROLE_GAP] = "gap" };

	return row->role == ROLE_GROUP ? grouping_words[report->costs->grouping] : words[row->role];
}

struct row row_of_group(const struct group *group, struct cost cost)
{
	return (struct row){ .key = group->key,
			     .name = group->name,
			     .module = group->module,
			     .cost = cost,
			     .rank = cost,
			     .group = group };
}

static struct weight distance(struct weight before, struct weight after)
{
	return change_size((struct change){ .before = before, .after = after });
}

void row_set_sides(struct row *row, const struct cost sides[2])
{
	row->before = sides[SIDE_BEFORE];
	row->cost = sides[SIDE_AFTER];
	row->rank = (struct cost){ distance(row->before.self, row->cost.self),
				   distance(row->before.total, row->cost.total) };
}

const struct costs *report_shape(const struct report *report)
{
	return report->changes ? &report->changes->joint : report->costs;
}

struct weight report_least(const struct report *report, const struct choice *choice)
{
	struct weight whole = report->costs->overview.sum;

	if (report->changes && weight_compare(report->changes->comparison.before.sum, whole) > 0)
		whole = report->changes->comparison.before.sum;
	return percent_of(whole, choice->threshold);
}

int row_compare(const struct row *a, const struct row *b, enum sort_key sort)
{
	int order = 0;

	if (sort != SORT_NAME)
		order = (sort == SORT_SELF ? cost_compare_self : cost_compare_total)(a->rank,
										     b->rank);
	if (!order)
		order = str_compare(a->name, b->name);
	return order ? order : str_compare(a->module, b->module);
}

static int compare_rows(const void *a, const void *b, void *sort)
{
	return row_compare(a, b, *(enum sort_key *)sort);
}

static void sort_rows(struct report *report, enum sort_key sort)
{
	if (report->rows.count)
		qsort_r(report->rows.items, report->rows.count, sizeof(struct row), compare_rows,
			&sort);
}

static void add_groups(struct report *report, const struct choice *choice, const bool *is_selected)
{
	const struct costs *costs = report_shape(report);
	const struct changes *changes = report->changes;
	struct weight least = report_least(report, choice);

	vec_foreach (group, &costs->groups) {
		size_t id = (size_t)(group - costs->groups.items);
		struct row row = row_of_group(group, group->cost);

		if (weight_is_zero(group->cost.total) || (is_selected && !is_selected[id]))
			continue;
		if (changes)
			row_set_sides(&row, (struct cost[]){ changes->group_costs[0][id],
							     changes->group_costs[1][id] });
		if (weight_compare(choice->sort == SORT_SELF ? row.rank.self : row.rank.total,
				   least) < 0)
			report->left_out++;
		else
			vec_push(&report->rows, row);
	}
	/* The first few by name would be of no use, so the limit takes the heaviest. */
	sort_rows(report, choice->sort == SORT_NAME ? SORT_TOTAL : choice->sort);
	if (report->rows.count > choice->top) {
		report->left_out += report->rows.count - choice->top;
		report->rows.count = choice->top;
	}
	if (choice->sort == SORT_NAME)
		sort_rows(report, SORT_NAME);
}

struct blocks {
	const struct group *groups;
	uint32_t *rank_of; /* for each group, its place among the subjects from 1, or 0 */
};

/* As in gprof, the heaviest caller and the heaviest callee stand next to the subject. */
static int compare_in_blocks(const void *left, const void *right, void *context)
{
	static const int places[] = { [ROLE_CALLER] = 0, [ROLE_GROUP] = 1, [ROLE_CALLEE] = 2 };
	const struct blocks *blocks = context;
	const struct row *a = left, *b = right;
	uint32_t a_rank = blocks->rank_of[a->subject - blocks->groups];
	uint32_t b_rank = blocks->rank_of[b->subject - blocks->groups];

	if (a_rank != b_rank)
		return a_rank < b_rank ? -1 : 1;
	if (a->role != b->role)
		return places[a->role] - places[b->role];
	return a->role == ROLE_CALLER ? row_compare(b, a, SORT_TOTAL)
				      : row_compare(a, b, SORT_TOTAL);
}

static void add_neighbour(struct report *report, enum role role, const struct call *call,
			  const struct row *figures)
{
	const struct group *groups = report->costs->groups.items;
	struct row row = row_of_group(&groups[role == ROLE_CALLER ? call->caller : call->callee],
				      figures->cost);

	row.before = figures->before;
	row.rank = figures->rank;
	row.role = role;
	row.subject = &groups[role == ROLE_CALLER ? call->callee : call->caller];
	vec_push(&report->rows, row);
}

/* The costs of each of the joint's calls on both sides, in pairs. The caller frees the array. */
static struct cost *weigh_calls(const struct changes *changes, const call_list *calls)
{
	struct cost *pairs = xcalloc(2 * calls->count, sizeof(*pairs));
	struct intmap places = { 0 };

	vec_foreach (call, calls)
		intmap_put(&places, (uint64_t)call->caller << 32 | call->callee,
			   (uint32_t)(call - calls->items));
	for (size_t side = 0; side < 2; side++) {
		call_list own = { 0 };

		calls_find(&own, &changes->sides[side], NULL);
		vec_foreach (call, &own) {
			size_t place =
				intmap_get(&places, (uint64_t)call->caller << 32 | call->callee);

			pairs[2 * place + side] = call->cost;
		}
		vec_deinit(&own);
	}
	intmap_deinit(&places);
	return pairs;
}

static void add_neighbours(struct report *report, const struct choice *choice)
{
	const struct costs *costs = report_shape(report);
	struct blocks blocks = { costs->groups.items,
				 xcalloc(costs->groups.count, sizeof(uint32_t)) };
	struct weight least = report_least(report, choice);
	call_list calls = { 0 };
	uint32_t rank = 0;

	vec_foreach (row, &report->rows) {
		row->subject = row->group;
		blocks.rank_of[row->group - blocks.groups] = ++rank;
	}
	calls_find(&calls, costs, NULL);

	struct cost *pairs = report->changes ? weigh_calls(report->changes, &calls) : NULL;
	vec_foreach (call, &calls) {
		struct row figures = { .cost = call->cost, .rank = call->cost };
		bool has_caller_row = blocks.rank_of[call->callee],
		     has_callee_row = blocks.rank_of[call->caller];

		if (pairs)
			row_set_sides(&figures, &pairs[2 * (call - calls.items)]);
		if (weight_compare(figures.rank.total, least) < 0) {
			report->left_out += has_caller_row + has_callee_row;
			continue;
		}
		if (has_caller_row)
			add_neighbour(report, ROLE_CALLER, call, &figures);
		if (has_callee_row)
			add_neighbour(report, ROLE_CALLEE, call, &figures);
	}
	if (report->rows.count)
		qsort_r(report->rows.items, report->rows.count, sizeof(struct row),
			compare_in_blocks, &blocks);
	vec_deinit(&calls);
	free(pairs);
	free(blocks.rank_of);
}

void report_fill(struct report *report, const struct choice *choice)
{
	report->layout = choice->layout;
	if (choice->layout == LAYOUT_FLAT) {
		add_groups(report, choice, NULL);
	} else if (choice->layout == LAYOUT_TREE) {
		report_add_tree(report, choice);
	} else {
		bool *is_selected =
			costs_select(report_shape(report), &choice->subjects, "--callers");

		add_groups(report, choice, is_selected);
		add_neighbours(report, choice);
		free(is_selected);
	}
}

void report_deinit(struct report *report)
{
	vec_deinit(&report->rows);
}

void report_add_notes(struct buf *lines, const struct report *report)
{
	if (report->changes)
		changes_add_notes(lines, report->changes);
	else
		costs_add_notes(lines, report->costs);
}

void report_add_heading(struct buf *lines, const struct report *report)
{
	struct buf commands = { 0 }, summary = { 0 }, notes = { 0 };

	if (!report->changes) {
		view_add_heading(lines, report->costs);
		return;
	}
	comparison_add_commands(&commands, &report->changes->comparison);
	comparison_add_summary(&summary, &report->changes->comparison);
	report_add_notes(&notes, report);
	view_join_heading(lines, buf_str(&commands), buf_str(&summary), buf_str(&notes));
	buf_deinit(&commands);
	buf_deinit(&summary);
	buf_deinit(&notes);
}
