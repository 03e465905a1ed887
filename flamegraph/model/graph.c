#include "flamegraph/model/graph.h"

#include <math.h>

#include "flamegraph/model/palette.h"
#include "flamegraph/model/palette_map.h"
#include "flamegraph/model/sides.h"
#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/formats/folded.h"
#include "lib/formats/packed.h"
#include "lib/io/jobs.h"
#include "lib/profile/reshape.h"

struct packing {
	struct jobs jobs;
	struct buf text;
};

/* Returns whether any frame has that name. */
static bool mark_base(const struct profile *profile, const char *base, bool *is_base)
{
	bool found = false;

	for (uint32_t id = 0; id < strtab_count(&profile->names); id++) {
		if (name_is_called(strtab_get(&profile->names, id), str_from(base)))
			found = is_base[id] = true;
	}
	return found;
}

static int rebase(struct profile *profile, const string_list *bases, struct error *err)
{
	bool *is_base = xcalloc(strtab_count(&profile->names), sizeof(*is_base));

	vec_foreach (base, bases) {
		if (!mark_base(profile, *base, is_base) && bases->count > 1)
			diag_warn("--base '%s': no frame has that name", *base);
	}

	int status = reshape_rebase(profile, is_base, BASE_INNERMOST, err);
	free(is_base);
	frame_kinds_prune(profile);
	if (status == 0 && !profile->stacks.count)
		return error_set(
			err,
			"--base '%s': no frame has that name; give a whole name, as the graph's tooltips show it",
			bases->items[0]);
	return status;
}

static int find_outline(struct graph *graph, struct error *err)
{
	struct weight *totals = NULL;

	if (graph->settings->sort_by_weight &&
	    !(totals = profile_totals(graph->profile, SIDE_AFTER, err)))
		return -1;
	outline_init(&graph->outline, graph->profile, totals);
	free(totals);
	return 0;
}

static void pack(void *context)
{
	const struct graph *graph = context;

	packed_write(graph->profile, &graph->outline, graph->settings->reverse,
		     &graph->packing->text);
}

static void start_packing(struct graph *graph)
{
	graph->packing = xcalloc(1, sizeof(*graph->packing));
	jobs_add(&graph->packing->jobs, pack, graph);
}

struct str graph_packed_profile(const struct graph *graph)
{
	jobs_wait(&graph->packing->jobs, 0);
	return buf_str(&graph->packing->text);
}

static int add_up(struct graph *graph, struct error *err)
{
	bool has_weight = false;

	vec_foreach (stack, &graph->profile->stacks) {
		has_weight |= !weight_is_zero(stack->weight) || !weight_is_zero(stack->before);
		if (!weight_add(&graph->sum, stack->weight))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
	}
	if (!has_weight)
		return error_set(err, "every stack's weight is 0, so there is nothing to draw");
	return 0;
}

static void add_boxes(struct graph *graph)
{
	const struct outline *outline = &graph->outline;
	struct box root = { .name = (uint32_t)outline->names.count, .weight = graph->sum };
	const uint32_t *frame = outline->frames.items;
	struct weight reached = weight_of(0);
	VEC(size_t) open = { 0 }; /* until a box closes, its weight holds its start, exactly */

	vec_reserve(&graph->boxes, outline->frames.count + 1);
	vec_push(&graph->boxes, root);
	for (size_t i = 0; i <= outline->steps.count; i++) {
		const struct outline_step *step =
			i < outline->steps.count ? &outline->steps.items[i] : NULL;

		for (size_t kept = step ? open.count - step->drop : 0; open.count > kept;
		     open.count--) {
			struct box *box = &graph->boxes.items[vec_last(&open)];

			box->weight = weight_minus(reached, box->weight);
		}
		if (!step)
			break;

		double start = weight_to_double(reached);
		for (uint32_t added = 0; added < step->add; added++) {
			vec_push(&open, graph->boxes.count);
			vec_push(&graph->boxes,
				 (struct box){ *frame++, (uint32_t)open.count, start, reached });
		}
		weight_add(&reached, step->stack->weight);
	}
	vec_deinit(&open);
}

static void apply_total(struct graph *graph)
{
	struct weight total = graph->settings->total;

	if (weight_compare(total, graph->boxes.items[0].weight) >= 0)
		graph->boxes.items[0].weight = total;
	else if (!weight_is_zero(total) && weight_compare(total, graph->sum) < 0)
		diag_warn("--total is less than the stacks' own total, so it is ignored");
}

static int add_names(struct graph *graph, uint64_t seed, struct error *err)
{
	const struct settings *settings = graph->settings;
	struct frame_kinds kinds = { 0 };

	frame_kinds_load(&kinds, &graph->profile->meta);
	vec_reserve(&graph->names, graph->outline.names.count + 1);
	vec_foreach (raw, &graph->outline.names)
		vec_push(&graph->names,
			 name_describe(*raw, &kinds, settings->encoding, &graph->arena));
	frame_kinds_deinit(&kinds);
	vec_push(&graph->names, (struct name){ STR("all"), STR("all"), STR(""), KIND_MARKER, 0 });
	vec_foreach (name, &graph->names)
		name->color = palette_color(graph->palette, name, settings->shading, seed);
	if (!settings->keep_palette_map)
		return 0;
	return palette_map_apply(PALETTE_MAP_PATH, graph->names.items, graph->outline.names.count,
				 err);
}

static void color_boxes(struct graph *graph, uint64_t seed)
{
	const struct settings *settings = graph->settings;
	uint32_t separator_depth = UINT32_MAX; /* of the outermost "--" on the current path */

	graph->box_colors = xcalloc(graph->boxes.count, sizeof(*graph->box_colors));
	vec_foreach (box, &graph->boxes) {
		struct name name = *graph_name(graph, box);

		if (box->depth <= separator_depth)
			separator_depth = str_equal(name.raw, STR("--")) ? box->depth : UINT32_MAX;
		if (name.kind != KIND_MARKER && settings->color_by_width) {
			name.color =
				palette_heat(weight_to_double(box->weight) / graph_total(graph));
		} else if (name.kind != KIND_MARKER && box->depth > separator_depth) {
			name.kind = KIND_WAKER;
			name.color = palette_color(graph->palette, &name, settings->shading, seed);
		}
		graph->box_colors[box - graph->boxes.items] = name.color;
	}
}

static int compare_sides(struct graph *graph, struct error *err)
{
	const struct settings *settings = graph->settings;
	struct comparison *comparison = &graph->comparison;

	if (comparison_init(comparison, graph->profile, settings->negate, settings->count_name,
			    err) < 0)
		return -1;
	comparison->before.units.factor = comparison->after.units.factor = settings->factor;
	return sides_add(graph, err);
}

int graph_init(struct graph *graph, struct profile *profile, const struct settings *settings,
	       enum graph_content content, struct error *err)
{
	uint64_t seed = monotonic_ns();

	*graph = (struct graph){ .settings = settings, .profile = profile };
	graph->palette = palette_for(settings->palette, &profile->meta);
	if (settings->bases.count && rebase(profile, &settings->bases, err) < 0)
		return -1;
	if (settings->reverse && reshape_reverse(profile, err) < 0)
		return -1;
	if (settings->nameattr_path &&
	    nameattr_read(&graph->nameattr, settings->nameattr_path, folded_flags.strict, err) < 0)
		return -1;
	if (add_up(graph, err) < 0 || find_outline(graph, err) < 0)
		return -1;
	timeline_sort_tracks(&profile->timeline);
	if (content == GRAPH_AND_PROFILE)
		start_packing(graph);
	if (add_names(graph, seed, err) < 0)
		return -1;
	add_boxes(graph);
	if (profile->differential && compare_sides(graph, err) < 0)
		return -1;
	apply_total(graph);
	if (!graph->sides && (settings->color_by_width || settings->palette->has_waker_chains))
		color_boxes(graph, seed);
	overview_init(&graph->overview, profile, graph->sum, settings->count_name);
	graph->overview.units.factor = settings->factor;
	return 0;
}

void graph_deinit(struct graph *graph)
{
	if (graph->packing) {
		jobs_deinit(&graph->packing->jobs);
		buf_deinit(&graph->packing->text);
		free(graph->packing);
	}
	outline_deinit(&graph->outline);
	vec_deinit(&graph->boxes);
	vec_deinit(&graph->names);
	free(graph->box_colors);
	nameattr_deinit(&graph->nameattr);
	overview_deinit(&graph->overview);
	free(graph->sides);
	comparison_deinit(&graph->comparison);
	arena_deinit(&graph->arena);
}

double graph_whole(const struct graph *graph)
{
	return fmax(weight_to_double(graph->settings->total), weight_to_double(graph->sum));
}

double graph_share(const struct graph *graph, const struct box *box)
{
	struct weight weight = graph_weight(graph, box);

	return weight_is_zero(weight) ? 0 : weight_to_double(weight) / graph_whole(graph);
}
