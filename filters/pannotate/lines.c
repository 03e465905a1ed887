#include "filters/pannotate/lines.h"

#include "lib/names/frame.h"

static uint32_t intern_line(struct lines *lines, struct strtab *keys, const struct costs *costs,
			    uint32_t node)
{
	struct frame_parts parts = frame_split(profile_name(costs->profile, node));
	struct line line = { .function = &costs->groups.items[costs->group_at[node]],
			     .file = FILE_NONE };

	/* Line 0 is how a compiler says that code belongs to no line. */
	if (str_to_u64(parts.line, &line.number) && line.number && line.number <= UINT32_MAX)
		line.file = strtab_intern(&lines->files, parts.file);
	else
		line.number = 0;

	const uint64_t key[] = { costs->group_at[node], line.file, line.number };
	uint32_t id = strtab_intern(keys, (struct str){ (const char *)key, sizeof(key) });
	if (id == lines->list.count)
		vec_push(&lines->list, line);
	return id;
}

static int compare_lines(const void *left, const void *right, void *files)
{
	const struct line *a = left, *b = right;

	if (a->function != b->function) {
		int order = cost_compare_self(a->function->cost, b->function->cost);

		return order ? order : str_compare(a->function->key, b->function->key);
	}
	if (a->file == b->file)
		return (a->number > b->number) - (a->number < b->number);
	if (a->file == FILE_NONE || b->file == FILE_NONE)
		return a->file == FILE_NONE ? 1 : -1;
	return str_compare(strtab_get(files, a->file), strtab_get(files, b->file));
}

void lines_init(struct lines *lines, const struct costs *costs)
{
	const struct tree *tree = &costs->profile->tree;
	uint32_t *line_at = xcalloc(tree_count(tree), sizeof(*line_at));
	uint32_t *line_after = xcalloc(strtab_count(&costs->profile->names), sizeof(*line_after));
	struct strtab keys = { 0 };

	*lines = (struct lines){ 0 };
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t *known =
			&line_after[tree_name(tree, node)]; /* 1 + the name's line, or 0 */

		line_at[node] = GROUP_NONE;
		if (costs->group_at[node] >= GROUP_UNSEEN ||
		    weight_is_zero(costs->cost_at[node].total))
			continue;
		if (!*known)
			*known = 1 + intern_line(lines, &keys, costs, node);
		line_at[node] = *known - 1;
	}

	struct cost *sums = costs_sum_by(costs, line_at, lines->list.count);
	for (size_t i = 0; i < lines->list.count; i++)
		lines->list.items[i].cost = sums[i];
	if (lines->list.count)
		qsort_r(lines->list.items, lines->list.count, sizeof(struct line), compare_lines,
			&lines->files);
	free(sums);
	strtab_deinit(&keys);
	free(line_after);
	free(line_at);
}

void lines_deinit(struct lines *lines)
{
	vec_deinit(&lines->list);
	strtab_deinit(&lines->files);
}
