#include "filters/pgate/runs.h"

#include <math.h>
#include <sys/param.h>

#include "filters/pgate/quality.h"
#include "lib/analysis/stable_names.h"
#include "lib/formats/folded.h"
#include "lib/names/frame.h"
#include "lib/profile/comm.h"
#include "lib/profile/heap.h"

/* Runs under the JVM, V8 or Go differ as much as this many samples would, however many they have.
 */
#define MANAGED_SAMPLES_MAX 1500

const char *const metric_words[METRICS] = { [METRIC_SELF] = "self", [METRIC_TOTAL] = "total" };
const char *const total_keys[TOTALS] = {
	[TOTAL_WEIGHT] = "total", [TOTAL_CPU] = "cpu_time", [TOTAL_WALL] = "wall_time"
};

/* Lays a profile over the joint one. Which frames name a thread is each run's own. */
static int graft(struct runs *runs, struct run *run, const struct profile *profile,
		 struct error *err)
{
	uint32_t *node_map = profile_graft(&runs->joint, profile);
	bool *is_comm = comm_find_nodes(profile);
	int status = 0;

	for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
		if (is_comm[node])
			vec_push(&runs->comms, node_map[node]);
	}
	for (size_t i = 0; i < profile->stacks.count && status == 0; i++) {
		struct stack stack = profile->stacks.items[i];

		stack.node = node_map[stack.node];
		vec_push(&run->stacks, stack);
		status = profile_add(&runs->joint, stack, err);
	}
	free(is_comm);
	free(node_map);
	return status;
}

/* In ns, whatever a filter has taken out; or 0 if it is unknown. */
static double cpu_time(const struct overview *overview, const struct quality *quality)
{
	const char *event = meta_text(&overview->meta, "event");

	if (!event || !meta_text_is(&overview->meta, "unit", "ns"))
		return 0;
	if (meta_events_are_alike(event, "cpu-clock"))
		return weight_to_double(overview->sum) / quality->kept;
	if (strcmp(event, EVENT_WALL_CLOCK) != 0 || quality->kept < 1)
		return 0;
	return weight_to_double(overview->sum) *
	       (1 - overview_marked_share(overview, STR(MARKER_OFF_CPU)));
}

static void add_totals(struct side *side, const struct overview *overview,
		       const struct quality *quality)
{
	const double totals[TOTALS] = {
		[TOTAL_WEIGHT] = weight_to_double(overview->sum),
		[TOTAL_CPU] = cpu_time(overview, quality),
		[TOTAL_WALL] = heap_is_profile(&overview->meta)
				       ? 0
				       : meta_double(&overview->meta, "duration"),
	};

	spread_add(&side->runnable, side->runs.count - 1,
		   meta_double(&overview->meta, "runnable_time"));
	for (enum total which = 0; which < TOTALS; which++) {
		spread_add(&side->totals[which], side->runs.count - 1, totals[which]);
		side->lacks[which] |= which != TOTAL_WEIGHT && totals[which] <= 0;
	}
}

static void count_samples(struct side *side, struct sampling *sampling, const struct run *run,
			  const struct quality *quality)
{
	sampling->runs++;
	side->samples += quality->samples;
	side->total_variance += quality->total_variance;
	side->truncated += run->total * quality->truncated;
	sampling->grain += quality->period;
	sampling->heaviest = fmax(sampling->heaviest, quality->heaviest);
}

/* Turns what count_samples() added up into what holds for the mean of the runs. */
static void take_means(struct side *side, struct sampling *sampling)
{
	double count = fmax(1, (double)sampling->runs);

	side->total_variance /= count * count;
	side->truncated /= count;
	sampling->total = side->totals[TOTAL_WEIGHT].mean > 0 ? side->totals[TOTAL_WEIGHT].mean : 1;
	sampling->grain /= count * count;
	sampling->heaviest /= count;
}

/* An empty heap gets one byte, so that shares of it can be taken. */
static int fill_empty_run(struct runs *runs, struct run *run, struct error *err)
{
	vec_last(&run->stacks).weight = weight_of(1);
	run->total = 1;
	return profile_add(&runs->joint, vec_last(&run->stacks), err);
}

static int add_run(struct runs *runs, int which, const char *name, const struct profile *profile,
		   struct error *err)
{
	struct side *side = &runs->sides[which];
	const struct meta *first = &runs->sides[runs_have_base(runs) ? BASE : NEW].meta;
	struct weight *totals = profile_totals(profile, SIDE_AFTER, err);
	struct overview overview;
	int status = -1;

	if (!totals)
		return -1;
	overview_init(&overview, profile, totals[TREE_ROOT], NULL);
	if (!meta_exists(first))
		runs->is_heap = heap_is_profile(&profile->meta);
	if (weight_is_zero(overview.sum) && !heap_is_profile(&profile->meta)) {
		error_format(err, "%s: every stack's weight is 0; were any samples recorded?",
			     name);
	} else if (quality_check_alike(first, &profile->meta, name, &runs->notes, err) == 0) {
		struct quality quality = quality_of(&overview, name, runs->has_spread,
						    &runs->problems, &runs->notes);

		vec_push(&side->runs, (struct run){ .total = weight_to_double(overview.sum) });
		add_totals(side, &overview, &quality);
		count_samples(side, &runs->sampling[which], &vec_last(&side->runs), &quality);
		status = graft(runs, &vec_last(&side->runs), profile, err);
		if (status == 0 && weight_is_zero(overview.sum))
			status = fill_empty_run(runs, &vec_last(&side->runs), err);
	}
	if (status == 0 && !meta_exists(&side->meta))
		status = meta_join(&side->meta, &profile->meta, err);
	overview_deinit(&overview);
	free(totals);
	return status;
}

/* Draws CPU time that only the metadata of an unfiltered profile has, as prec now does. */
static int add_time_gap(struct profile *profile, const char *key, struct str marker,
			struct error *err)
{
	struct meta *meta = &profile->meta;
	struct weight gap = meta_number(meta, key), weight = meta_number(meta, "weight");
	double sum = 0, whole = weight_to_double(weight);

	if (weight_is_zero(gap) || !meta_text_is(meta, "unit", "ns"))
		return 0;
	vec_foreach (stack, &profile->stacks) {
		if (str_equal(profile_name(profile, stack->node), marker))
			return 0;
		sum += weight_to_double(stack->weight);
	}
	if (sum != whole || sum <= 0)
		return 0;

	double samples = meta_double(meta, "samples") * (1 + weight_to_double(gap) / whole);
	weight_add(&weight, gap);
	meta_set_number(meta, "weight", weight);
	meta_set_number(meta, "samples", weight_from_double(round(samples)));
	return profile_add(
		profile,
		(struct stack){ .node = profile_child(profile, TREE_ROOT, marker), .weight = gap },
		err);
}

struct named_profile {
	int side;
	const char *name;
	struct profile profile;
};

static int read_profile(struct named_profile *run, const char *path, struct error *err)
{
	char *paths[] = { (char *)path, NULL };
	struct folded_options options = folded_flags;

	options.order = ORDER_MERGE;
	run->name = strcmp(path, "-") == 0 ? "standard input" : path;
	if (folded_read(paths, &options, &run->profile, err) < 0)
		return -1;
	if (run->profile.differential)
		return error_set(
			err,
			"%s: this is a differential; give the two profiles that it was made from, or --no-diff if its names end in numbers",
			run->name);
	if (add_time_gap(&run->profile, "unseen_system_time", STR(MARKER_SYSTEM), err) < 0)
		return -1;
	return add_time_gap(&run->profile, "unsampled_time", STR(MARKER_UNSAMPLED), err);
}

/* All are read first, since one that does not count its thread frames takes another's count. */
static int add_runs(struct runs *runs, const string_list *paths, struct error *err)
{
	size_t count = paths[BASE].count + paths[NEW].count, model = 0;
	struct named_profile *all = xcalloc(count, sizeof(*all));
	uint32_t least = UINT32_MAX;
	int status = 0;

	for (size_t i = 0; i < count; i++) {
		all[i].side = i < paths[BASE].count ? BASE : NEW;
		profile_init(&all[i].profile);
		if (status == 0)
			status = read_profile(
				&all[i],
				paths[all[i].side]
					.items[all[i].side == BASE ? i : i - paths[BASE].count],
				err);
		if (comm_depth(&all[i].profile))
			model = i;
		runs->knows_threads |= meta_has(&all[i].profile.meta, META_THREAD_FRAMES);
	}
	for (size_t i = 0; i < count && status == 0; i++) {
		comm_copy_depth(&all[i].profile, &all[model].profile);
		least = MIN(least, comm_depth(&all[i].profile));
	}
	meta_set_number(&runs->joint.meta, META_THREAD_FRAMES, weight_of(least));
	for (size_t i = 0; i < count; i++) {
		if (status == 0)
			status = stable_names_apply(&all[i].profile, err);
		if (status == 0)
			status = add_run(runs, all[i].side, all[i].name, &all[i].profile, err);
		profile_deinit(&all[i].profile);
	}
	free(all);
	return status;
}

static void find_functions(struct runs *runs)
{
	const struct tree *tree = &runs->joint.tree;
	/* One way of recording has stacks for time that another has none for. */
	bool ways_differ = quality_ways_differ(&runs->sides[BASE].meta, &runs->sides[NEW].meta);

	runtime_init(&runs->runtime, &runs->joint);
	runs->function_at = xcalloc(tree_count(tree), sizeof(*runs->function_at));
	runs->frame_at = xcalloc(tree_count(tree), sizeof(*runs->frame_at));
	for (uint32_t node = 0; node < tree_count(tree); node++) {
		uint32_t group = runs->costs.group_at[node];
		bool is_marker = group == GROUP_UNSEEN;
		struct str name = node == TREE_ROOT ? STR("") : profile_name(&runs->joint, node);
		/* How much time gives no sample depends on how often threads are switched. */
		bool is_untested = is_marker || runs->runtime.is_interpreter[node] ||
				   str_equal(name, STR(MARKER_UNSAMPLED)) ||
				   (ways_differ && str_equal(name, STR(MARKER_SYSTEM)));

		runs->function_at[node] = is_untested ? NO_FUNCTION : group;
		runs->frame_at[node] = is_marker ? runs->frame_at[tree_parent(tree, node)] : node;
	}
	vec_foreach (node, &runs->comms)
		runs->function_at[*node] = NO_FUNCTION;
}

int runs_read(struct runs *runs, const string_list *paths, struct error *err)
{
	*runs = (struct runs){ 0 };
	runs->has_spread = paths[BASE].count > 1 || paths[NEW].count > 1;
	profile_init(&runs->joint);
	if (add_runs(runs, paths, err) < 0)
		return -1;
	for (int side = BASE; side < SIDES; side++)
		take_means(&runs->sides[side], &runs->sampling[side]);
	runs->is_only_brief = !runs->problems.len;
	for (int side = BASE; side < SIDES; side++)
		quality_check_enough(&runs->sampling[side], runs->sides[side].samples,
				     side == BASE ? "the base" : "the new side", &runs->problems);
	runs->is_only_brief &= runs->problems.len > 0;
	if (runs_have_base(runs) && !runs->problems.len && !runs->is_heap)
		quality_check_truncated_alike(runs_truncated_share(runs, BASE),
					      runs_truncated_share(runs, NEW), &runs->problems);
	if (costs_init(&runs->costs, &runs->joint, BY_FUNCTION, err) < 0)
		return -1;
	find_functions(runs);
	return 0;
}

void runs_deinit(struct runs *runs)
{
	runs_deinit_program(runs);
	for (int side = BASE; side < SIDES; side++)
		meta_deinit(&runs->sides[side].meta);
	buf_deinit(&runs->problems);
	buf_deinit(&runs->notes);
	runtime_deinit(&runs->runtime);
	costs_deinit(&runs->costs);
	profile_deinit(&runs->joint);
	free(runs->function_at);
	free(runs->frame_at);
	vec_deinit(&runs->comms);
}

static struct run run_of_program(const struct runs *runs, const struct run *run)
{
	struct run part = { 0 };

	for (int keeps_all = 0; keeps_all < 2 && part.total <= 0; keeps_all++) {
		vec_foreach (stack, &run->stacks) {
			if (!keeps_all && runs->runtime.entry_at[stack->node] != TREE_ROOT)
				continue;
			vec_push(&part.stacks, *stack);
			part.total += weight_to_double(stack->weight);
		}
	}
	return part;
}

struct runs runs_of_program(const struct runs *runs)
{
	struct runs program = *runs;

	for (int side = BASE; side < SIDES; side++) {
		const struct sampling *whole = &runs->sampling[side];

		program.sides[side].runs = (typeof(program.sides[side].runs)){ 0 };
		program.sampling[side].total = 0;
		vec_foreach (run, &runs->sides[side].runs) {
			vec_push(&program.sides[side].runs, run_of_program(runs, run));
			program.sampling[side].total +=
				vec_last(&program.sides[side].runs).total / (double)whole->runs;
		}
		if (runs->runtime.is_managed && !runs->is_heap)
			program.sampling[side].grain =
				fmax(whole->grain,
				     whole->total / MANAGED_SAMPLES_MAX / (double)whole->runs);
	}
	return program;
}

void runs_deinit_program(struct runs *program)
{
	for (int side = BASE; side < SIDES; side++) {
		vec_foreach (run, &program->sides[side].runs)
			vec_deinit(&run->stacks);
		vec_deinit(&program->sides[side].runs);
	}
}

static void add_to_amount(struct amount *amount, const struct runs *runs, int side, size_t run,
			  double weight)
{
	spread_add(&amount->weight[side], run, weight);
	spread_add(&amount->share[side], run, weight / runs->sides[side].runs.items[run].total);
}

/* The cost of each function in one run. The caller frees the array. */
static struct cost *sum_run(const struct runs *runs, const struct run *run)
{
	const struct tree *tree = &runs->joint.tree;
	struct costs view = runs->costs;

	view.cost_at = xcalloc(tree_count(tree), sizeof(*view.cost_at));
	vec_foreach (stack, &run->stacks) {
		weight_add(&view.cost_at[runs->frame_at[stack->node]].self, stack->weight);
		weight_add(&view.cost_at[stack->node].total, stack->weight);
	}
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--)
		weight_add(&view.cost_at[tree_parent(tree, node)].total, view.cost_at[node].total);

	struct cost *sums = costs_sum_by(&view, runs->function_at, runs_function_count(runs));
	free(view.cost_at);
	return sums;
}

struct amount *runs_sum_functions(const struct runs *runs)
{
	struct amount *amounts = xcalloc(runs_function_count(runs) * METRICS, sizeof(*amounts));

	for (int side = BASE; side < SIDES; side++) {
		for (size_t run = 0; run < runs->sides[side].runs.count; run++) {
			struct cost *sums = sum_run(runs, &runs->sides[side].runs.items[run]);

			for (uint32_t i = 0; i < runs_function_count(runs); i++) {
				add_to_amount(&amounts[slot_of(i, METRIC_SELF)], runs, side, run,
					      weight_to_double(sums[i].self));
				add_to_amount(&amounts[slot_of(i, METRIC_TOTAL)], runs, side, run,
					      weight_to_double(sums[i].total));
			}
			free(sums);
		}
	}
	return amounts;
}

struct amount *runs_sum_stacks(const struct runs *runs, const uint32_t *key_at, size_t key_count)
{
	struct amount *amounts = xcalloc(key_count, sizeof(*amounts));

	for (int side = BASE; side < SIDES; side++) {
		for (size_t run = 0; run < runs->sides[side].runs.count; run++) {
			double *sums = xcalloc(key_count, sizeof(*sums));

			vec_foreach (stack, &runs->sides[side].runs.items[run].stacks) {
				if (key_at[stack->node] < key_count)
					sums[key_at[stack->node]] +=
						weight_to_double(stack->weight);
			}
			for (size_t key = 0; key < key_count; key++)
				add_to_amount(&amounts[key], runs, side, run, sums[key]);
			free(sums);
		}
	}
	return amounts;
}

double *runs_mean_weights(const struct runs *runs, int side)
{
	double *weights = xcalloc(tree_count(&runs->joint.tree), sizeof(*weights));

	vec_foreach (run, &runs->sides[side].runs) {
		vec_foreach (stack, &run->stacks)
			weights[stack->node] += weight_to_double(stack->weight) /
						(double)runs->sides[side].runs.count;
	}
	return weights;
}
