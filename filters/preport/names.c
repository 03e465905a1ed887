#include "filters/preport/names.h"

#include "lib/base/human.h"
#include "lib/base/utf8.h"
#include "lib/io/terminal.h"
#include "lib/names/frame.h"
#include "lib/names/label.h"

/* Beside a name, in fewer columns than this, a module or function would say nothing. */
#define SUFFIX_COLUMNS_MIN 8

enum link {
	HAS_EARLIER_SIBLING = 1,
	HAS_LATER_SIBLING = 2,
};

void branches_init(struct branches *branches, const struct report *report)
{
	VEC(size_t) path = { 0 };

	*branches = (struct branches){ .report = report, .links = xcalloc(report->rows.count, 1) };
	for (size_t i = 0; report->layout == LAYOUT_TREE && i < report->rows.count; i++) {
		uint32_t depth = report->rows.items[i].depth;

		if (depth < path.count) {
			branches->links[path.items[depth]] |= HAS_LATER_SIBLING;
			branches->links[i] |= HAS_EARLIER_SIBLING;
			path.count = depth;
		}
		vec_push(&path, i);
	}
	vec_deinit(&path);
}

void branches_deinit(struct branches *branches)
{
	free(branches->links);
	buf_deinit(&branches->trunk);
	vec_deinit(&branches->trunk_len_at);
}

static void add_end_of_trunk(struct buf *buf, struct str trunk, size_t columns)
{
	size_t used = terminal_narrow_columns(trunk);

	if (used > columns) {
		for (; used >= columns && trunk.len; used--)
			utf8_next(&trunk);
		buf_add(buf, STR(ELLIPSIS));
	}
	buf_add(buf, trunk);
}

void branches_add_next(struct branches *branches, struct buf *buf, size_t columns)
{
	const struct row *row = &branches->report->rows.items[branches->next_row];
	uint8_t links = branches->links[branches->next_row++];
	struct buf *trunk = &branches->trunk;

	if (row->role == ROLE_CALLER || row->role == ROLE_CALLEE)
		buf_add(buf, row->role == ROLE_CALLER ? STR("  from ") : STR("  calls "));
	if (branches->report->layout != LAYOUT_TREE)
		return;

	/* An only child stands straight under its parent, or real stacks would leave the screen. */
	trunk->len = row->depth ? branches->trunk_len_at.items[row->depth - 1] : 0;
	add_end_of_trunk(buf, buf_str(trunk), columns > 3 ? columns - 2 : 1);
	if (links) {
		buf_add(buf, links & HAS_LATER_SIBLING ? STR("\u251c ") : STR("\u2514 "));
		buf_add(trunk, links & HAS_LATER_SIBLING ? STR("\u2502 ") : STR("  "));
	}
	branches->trunk_len_at.count = row->depth;
	vec_push(&branches->trunk_len_at, trunk->len);
}

/* The end of a path says most. */
static size_t add_path(struct buf *buf, struct str path, size_t columns)
{
	size_t taken = 0;

	if (label_columns(path, columns) > columns) {
		while (str_find_char(path, '/') && label_columns(path, columns) + 2 > columns)
			str_split(&path, '/');
		buf_add(buf, STR(ELLIPSIS "/"));
		taken = 2;
	}
	return taken + label_add_name(buf, path, columns - taken);
}

static struct str suffix_of(const struct report *report, const struct row *row)
{
	if (row->role != ROLE_GROUP && row->group && row->group == row->subject)
		return STR("recursive");
	if (row->group && report->costs->grouping == BY_LINE)
		return frame_split(strtab_get(&report->costs->profile->names, row->group->frame))
			.name;
	return row->module;
}

void names_add(struct buf *buf, const struct report *report, const struct row *row, size_t columns)
{
	enum grouping grouping = report->costs->grouping;
	bool is_path =
		(grouping == BY_FILE || grouping == BY_LINE) && str_find_char(row->name, '/');
	size_t taken = (is_path && columns > 2 && columns != SIZE_MAX ? add_path : label_add_name)(
		buf, row->name, columns);
	struct str suffix = suffix_of(report, row);

	if (!suffix.len || taken + strlen("  ()") + SUFFIX_COLUMNS_MIN > columns)
		return;
	buf_add(buf, STR("  ("));
	label_add_name(buf, suffix,
		       columns == SIZE_MAX ? columns : columns - taken - strlen("  ()"));
	buf_add_char(buf, ')');
}

void names_add_footer(struct buf *buf, const struct report *report)
{
	if (!report->left_out)
		return;
	human_count(buf, report->left_out);
	buf_printf(buf, " %s %s left out; see --top and --threshold",
		   report->changes ? "less changed" : "lighter",
		   report->left_out == 1 ? "row is" : "rows are");
}
