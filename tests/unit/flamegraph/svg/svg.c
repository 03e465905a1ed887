#include "lib/formats/expat.h"
#include "tests/unit/flamegraph/random-profile.h"

#include "flamegraph/model/format.h"
#include "flamegraph/model/palette.h"

static const char *random_argument(uint64_t *seed, struct arena *arena)
{
	struct buf text = { 0 };

	add_awkward_text(&text, seed, true);
	if (random_below(seed, 4) == 0)
		buf_add(&text, STR(";\n-"));

	const char *argument = arena_copy_str(arena, buf_str(&text)).ptr;
	buf_deinit(&text);
	return random_below(seed, 3) ? argument : NULL;
}

static struct settings random_settings(uint64_t *seed, struct arena *arena)
{
	static const char *const palettes[] = { "default", "chain", "java",  "js",
						"perl",    "rust",  "python" };
	struct settings settings = settings_flags;
	const char **texts[] = { &settings.title,      &settings.subtitle,  &settings.notes,
				 &settings.count_name, &settings.name_type, &settings.font_family };
	bool *switches[] = { &settings.reverse, &settings.inverted, &settings.pretty_xml,
			     &settings.sort_by_weight, &settings.truncate_right };
	struct error err;

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = random_argument(seed, arena);
	for (size_t i = 0; i < ARRAY_LEN(switches); i++)
		*switches[i] = random_below(seed, 2);
	settings.encoding = random_below(seed, 3) ? NULL : "ISO-8859-1";
	settings.width = random_below(seed, 2) ? 0 : 50 + random_below(seed, 2000);
	assert_int_equal(palette_find(PICK(seed, palettes), &settings.palette, &err), 0);
	return settings;
}

static void for_random_graphs(uint64_t seed, void (*check)(const struct graph *graph))
{
	for (int round = 0; round < 500; round++) {
		struct arena arena = { 0 };
		struct settings settings = random_settings(&seed, &arena);
		struct profile profile;
		struct graph graph;
		struct error err;

		random_profile_init(&profile, &seed);
		assert_int_equal(graph_init(&graph, &profile, &settings, GRAPH_AND_PROFILE, &err),
				 0);
		check(&graph);
		graph_deinit(&graph);
		profile_deinit(&profile);
		arena_deinit(&arena);
	}
}

static void count_scripts(void *count, const char *tag, const char **attributes)
{
	*(int *)count += str_ends_with(str_from(tag), STR(" script"));
}

static void check_xml(const struct graph *graph)
{
	XML_Parser parser = must_allocate(XML_ParserCreateNS(NULL, ' '));
	struct output out = { .fd = -1 }; /* never flushed, as these graphs are small */
	int scripts = 0;

	format_svg.write(graph, &out);
	assert_int_equal(out.write_errno, 0);
	XML_SetUserData(parser, &scripts);
	XML_SetStartElementHandler(parser, count_scripts);
	if (XML_Parse(parser, out.buf.data, (int)out.buf.len, true) != XML_STATUS_OK)
		fail_msg("%s at: %.80s", XML_ErrorString(XML_GetErrorCode(parser)),
			 buf_cstr(&out.buf) + XML_GetCurrentByteIndex64(parser));
	assert_int_equal(scripts, 1);
	XML_ParserFree(parser);
	buf_deinit(&out.buf);
}

static void any_bytes_give_well_formed_xml(void **state)
{
	for_random_graphs(4, check_xml);
}

/* Each box's weight must be its path's, less what other boxes with that path hold in time order. */
static void check_weights(const struct graph *graph)
{
	struct profile *profile = (struct profile *)graph->profile;
	uint32_t node_count = tree_count(&profile->tree), path[200] = { TREE_ROOT };
	struct weight *drawn = xcalloc(node_count, sizeof(*drawn));
	struct error err;
	struct weight *totals = profile_totals(profile, SIDE_AFTER, &err);

	vec_foreach (box, &graph->boxes) {
		if (box->depth)
			path[box->depth] = profile_child(profile, path[box->depth - 1],
							 graph_name(graph, box)->raw);
		assert_in_range(path[box->depth], 0, node_count - 1);
		assert_true(weight_add(&drawn[path[box->depth]], graph_weight(graph, box)));
	}
	assert_memory_equal(drawn, totals, node_count * sizeof(*drawn));
	if (!profile->time_order)
		assert_int_equal(graph->boxes.count, node_count);
	free(totals);
	free(drawn);
}

static void boxes_conserve_weight_exactly(void **state)
{
	for_random_graphs(5, check_weights);
}

static void check_nesting(const struct graph *graph)
{
	double slack = graph_total(graph) * 1e-12, starts[200] = { 0 }, ends[200] = { 0 };

	vec_foreach (box, &graph->boxes) {
		assert_true(box->start >= ends[box->depth] - slack);
		starts[box->depth] = box->start;
		ends[box->depth] = box->start + weight_to_double(box->weight);
		if (!box->depth)
			continue;
		assert_true(starts[box->depth] >= starts[box->depth - 1]);
		assert_true(ends[box->depth] <= ends[box->depth - 1] + slack);
	}
}

static void boxes_lie_on_their_callers_and_never_overlap(void **state)
{
	for_random_graphs(6, check_nesting);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_give_well_formed_xml),
		cmocka_unit_test(boxes_conserve_weight_exactly),
		cmocka_unit_test(boxes_lie_on_their_callers_and_never_overlap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
