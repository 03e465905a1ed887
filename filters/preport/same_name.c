#include "filters/preport/same_name.h"

#include "filters/preport/names.h"
#include "lib/names/label.h"

/* A difference is shown from the start of its word, if that is this near. */
#define WORD_LEN_MAX 8

struct look {
	uint32_t label;
	const struct group *group;
};

static int compare_looks(const void *left, const void *right)
{
	const struct look *a = left, *b = right;

	if (a->label != b->label)
		return a->label < b->label ? -1 : 1;
	return str_compare(a->group->key, b->group->key);
}

/* Keeps the later of two differences, which sets the key apart from both neighbours. */
static void note_difference(struct str *difference, struct str key, struct str other)
{
	struct str found = label_difference(key, other, WORD_LEN_MAX);

	if (!difference->len || found.len < difference->len)
		*difference = found;
}

struct str *same_name_find_differences(const struct report *report, size_t columns)
{
	const struct group *groups = report->costs->groups.items;
	struct str *differences = xcalloc(report->costs->groups.count, sizeof(*differences));
	bool *is_seen = xcalloc(report->costs->groups.count, sizeof(*is_seen));
	VEC(struct look) looks = { 0 };
	struct strtab labels = { 0 };
	struct buf label = { 0 };

	vec_foreach (row, &report->rows) {
		if (columns == SIZE_MAX || !row->group || is_seen[row->group - groups])
			continue;
		is_seen[row->group - groups] = true;

		struct row plain = row_of_group(row->group, row->cost);
		label.len = 0;
		names_add(&label, report, &plain, columns);
		vec_push(&looks,
			 (struct look){ strtab_intern(&labels, buf_str(&label)), row->group });
	}
	vec_sort(&looks, compare_looks);
	for (size_t i = 1; i < looks.count; i++) {
		const struct group *a = looks.items[i - 1].group, *b = looks.items[i].group;

		if (looks.items[i - 1].label != looks.items[i].label)
			continue;
		note_difference(&differences[a - groups], a->key, b->key);
		note_difference(&differences[b - groups], b->key, a->key);
	}
	buf_deinit(&label);
	strtab_deinit(&labels);
	vec_deinit(&looks);
	free(is_seen);
	return differences;
}
