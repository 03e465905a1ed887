/*
 * resample [--grow] SEED SAMPLES FILE BASE NEW: draws that many samples from folded stacks, with
 * replacement, into BASE and again into NEW.
 *
 * With --grow, the stacks of a function that has 1 to 12% of FILE are drawn more often for NEW, so
 * that it gains 5 points; its share and name are printed. Odd seeds take its total, and even ones
 * its self.
 */
#include <stdio.h>

#include "lib/analysis/costs.h"
#include "lib/base/diag.h"
#include "lib/base/search.h"
#include "lib/formats/folded.h"

#define SHARE_MIN 0.01
#define SHARE_MAX 0.12
#define GROWTH 0.05
#define PERIOD 1000000

static void check(int status, const struct error *err)
{
	if (status < 0)
		diag_die("%s", err->text);
}

static double share_of(const struct costs *costs, const struct group *group, bool by_self)
{
	return overview_share(&costs->overview, by_self ? group->cost.self : group->cost.total);
}

/* Large functions are few and the hardest to catch, so each has a chance in proportion to its
 * share. */
static uint32_t choose_function(const struct costs *costs, bool by_self)
{
	uint32_t chosen = GROUP_NONE;
	double sum = 0;

	for (uint32_t i = 0; i < costs->groups.count; i++) {
		double share = share_of(costs, &costs->groups.items[i], by_self);

		if (share < SHARE_MIN || share > SHARE_MAX)
			continue;
		sum += share;
		if (drand48() * sum <= share)
			chosen = i;
	}
	if (chosen == GROUP_NONE)
		diag_die("no function has a share that can grow");
	return chosen;
}

static bool is_in(const struct costs *costs, uint32_t node, uint32_t function, bool by_self)
{
	while (!by_self && node != TREE_ROOT && costs->group_at[node] != function)
		node = tree_parent(&costs->profile->tree, node);
	return costs->group_at[node] == function;
}

static void grow(const struct costs *costs, double *chances, bool by_self)
{
	uint32_t function = choose_function(costs, by_self);
	const struct group *group = &costs->groups.items[function];
	double share = share_of(costs, group, by_self);

	for (size_t i = 0; i < costs->profile->stacks.count; i++) {
		if (is_in(costs, costs->profile->stacks.items[i].node, function, by_self))
			chances[i] *= (share + GROWTH) / share;
		else
			chances[i] *= (1 - share - GROWTH) / (1 - share);
	}
	printf("%.1f %s\n", 100 * share, group->key.ptr);
}

static size_t draw_one(const double *bounds, size_t count)
{
	double point = drand48() * bounds[count - 1];

	return partition_point(i, count - 1, bounds[i] <= point);
}

static bool write_if_drawn(const struct folded_line *line, void *sink)
{
	return weight_is_zero(line->weight) || folded_write_line(line, sink);
}

/* As pcollapse counts them in perf's text: the thread's name, and then no known root. */
static bool is_truncated(const struct profile *profile, uint32_t node)
{
	const struct tree *tree = &profile->tree;

	while (tree_parent(tree, tree_parent(tree, node)) != TREE_ROOT)
		node = tree_parent(tree, node);
	return str_equal(profile_name(profile, node), STR("[unknown]"));
}

static void draw(struct profile *profile, const double *chances, uint64_t samples, const char *path)
{
	size_t count = profile->stacks.count;
	double *bounds = xcalloc(count, sizeof(*bounds));
	uint64_t truncated = 0;
	struct meta meta = { 0 };
	struct output out;
	struct error err;

	for (size_t i = 0; i < count; i++) {
		bounds[i] = (i ? bounds[i - 1] : 0) + chances[i];
		profile->stacks.items[i].weight = weight_of(0);
	}
	for (uint64_t i = 0; i < samples; i++) {
		struct stack *stack = &profile->stacks.items[draw_one(bounds, count)];

		stack->weight.whole += PERIOD;
		truncated += is_truncated(profile, stack->node);
	}
	meta_set_text(&meta, "unit", STR("ns"));
	meta_set_number(&meta, "samples", weight_of(samples));
	meta_set_number(&meta, "weight", weight_of(samples * PERIOD));
	meta_set_number(&meta, "truncated", weight_of(truncated));
	check(output_open(&out, path, &err), &err);
	meta_format(&meta, &out.buf);
	check(folded_visit(profile, write_if_drawn, &(struct folded_sink){ .out = &out }, &err),
	      &err);
	check(output_commit(&out, &err), &err);
	meta_deinit(&meta);
	free(bounds);
}

int main(int argc, char **argv)
{
	bool grows = argc > 1 && strcmp(argv[1], "--grow") == 0;
	char **args = argv + 1 + grows;
	uint64_t seed, samples;
	struct profile profile;
	struct costs costs;
	struct error err;

	diag_init("resample", 2);
	if (argc != 6 + grows || !str_to_u64(str_from(args[0]), &seed) ||
	    !str_to_u64(str_from(args[1]), &samples))
		diag_die("usage: resample [--grow] SEED SAMPLES FILE BASE NEW");
	/* Neighbouring seeds would start with numbers that are close. */
	srand48((long)(seed * 0x9e3779b97f4a7c15 >> 33));
	profile_init(&profile);
	check(folded_read((char *[]){ args[2], NULL }, &folded_flags, &profile, &err), &err);
	check(costs_init(&costs, &profile, BY_FUNCTION, &err), &err);

	double *chances = xcalloc(profile.stacks.count, sizeof(*chances));
	for (size_t i = 0; i < profile.stacks.count; i++)
		chances[i] = weight_to_double(profile.stacks.items[i].weight);
	draw(&profile, chances, samples, args[3]);
	if (grows)
		grow(&costs, chances, seed % 2 == 0);
	draw(&profile, chances, samples, args[4]);
	free(chances);
	costs_deinit(&costs);
	profile_deinit(&profile);
	return 0;
}
