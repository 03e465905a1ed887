#include "filters/preport/report.h"
#include "lib/calls.h"
#include "lib/percent.h"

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
			     .group = group };
}

int row_compare(const struct row *a, const struct row *b, enum sort_key sort)
{
	int order = 0;

	if (sort != SORT_NAME)
		order = (sort == SORT_SELF ? cost_compare_self : cost_compare_total)(a->cost,
										     b->cost);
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
	const struct costs *costs = report->costs;
	struct weight least = percent_of(costs->overview.sum, choice->threshold);

	vec_foreach (group, &costs->groups) {
		struct cost cost = group->cost;

		if (weight_is_zero(cost.total) ||
		    (is_selected && !is_selected[group - costs->groups.items]))
			continue;
		if (weight_compare(choice->sort == SORT_SELF ? cost.self : cost.total, least) < 0)
			report->left_out++;
		else
			vec_push(&report->rows, row_of_group(group, cost));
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

static void add_neighbour(struct report *report, enum role role, const struct call *call)
{
	const struct group *groups = report->costs->groups.items;
	struct row row = row_of_group(&groups[role == ROLE_CALLER ? call->caller : call->callee],
				      call->cost);

	row.role = role;
	row.subject = &groups[role == ROLE_CALLER ? call->callee : call->caller];
	vec_push(&report->rows, row);
}

static void add_neighbours(struct report *report, const struct choice *choice)
{
	const struct costs *costs = report->costs;
	struct blocks blocks = { costs->groups.items,
				 xcalloc(costs->groups.count, sizeof(uint32_t)) };
	struct weight least = percent_of(costs->overview.sum, choice->threshold);
	call_list calls = { 0 };
	uint32_t rank = 0;

	vec_foreach (row, &report->rows) {
		row->subject = row->group;
		blocks.rank_of[row->group - blocks.groups] = ++rank;
	}
	calls_find(&calls, costs, NULL);
	vec_foreach (call, &calls) {
		bool has_caller_row = blocks.rank_of[call->callee],
		     has_callee_row = blocks.rank_of[call->caller];

		if (weight_compare(call->cost.total, least) < 0) {
			report->left_out += has_caller_row + has_callee_row;
			continue;
		}
		if (has_caller_row)
			add_neighbour(report, ROLE_CALLER, call);
		if (has_callee_row)
			add_neighbour(report, ROLE_CALLEE, call);
	}
	if (report->rows.count)
		qsort_r(report->rows.items, report->rows.count, sizeof(struct row),
			compare_in_blocks, &blocks);
	vec_deinit(&calls);
	free(blocks.rank_of);
}

void report_init(struct report *report, const struct costs *costs, const struct choice *choice)
{
	*report = (struct report){ .costs = costs, .layout = choice->layout };
	if (choice->layout == LAYOUT_FLAT) {
		add_groups(report, choice, NULL);
	} else if (choice->layout == LAYOUT_TREE) {
		report_add_tree(report, choice);
	} else {
		bool *is_selected = costs_select(costs, &choice->subjects, "--callers");

		add_groups(report, choice, is_selected);
		add_neighbours(report, choice);
		free(is_selected);
	}
}

void report_deinit(struct report *report)
{
	vec_deinit(&report->rows);
}
