#include "lib/comm.h"

#include "lib/frame.h"
#include "lib/profile.h"

/* Room for two labels, a CPU and the comm. */
#define COMM_DEPTH_MAX 4
/* Any tool can put a marker anywhere, so one under a few of a root's stacks proves nothing. */
#define MARKED_SHARE_MIN 0.2
/* Inlined functions make the rest of a flat profile's stacks deeper. */
#define FLAT_SHARE_MIN 0.2

enum role {
	ROLE_UNSET,
	ROLE_FUNCTION,
	ROLE_GLUE,  /* may stand between the comm and the start, and proves nothing */
	ROLE_START, /* no function of the program can be its caller */
	/* Programs use these names too, so they start a stack only straight after glue. */
	ROLE_THREAD_START,
	ROLE_MAIN,
};

/* Where a node stands in its stack. */
struct place {
	uint32_t before; /* the functions above the first start, or all so far if there is none */
	uint32_t after : 31; /* the functions below the last start */
	uint32_t has_started : 1;
};

struct survey {
	const struct profile *profile;
	const struct weight *totals;
	uint32_t *depths;
	uint8_t *roles; /* an enum role for each name */
	bool *is_comm;
};

static bool is_among(struct str name, const char *const *names)
{
	while (*names && !str_equal(name, str_from(*names)))
		names++;
	return *names != NULL;
}

static enum role classify(struct str frame)
{
	static const char *const starts[] = { MARKER_TRUNCATED,
					      MARKER_ESTIMATED,
					      "_start",
					      "__libc_start_main",
					      "__libc_start_main_impl",
					      "__libc_start_call_main",
					      "runtime.goexit",
					      "runtime.goexit.abi0",
					      MARKER_UNSAMPLED,
					      MARKER_SYSTEM,
					      NULL };
	static const char *const glue[] = { "clone",         "clone3",
					    "__clone",       "__clone3",
					    "__GI___clone",  "__GI___clone3",
					    "thread_start",  "ret_from_fork_asm",
					    "ret_from_fork", NULL };
	static const char *const thread_starts[] = { "start_thread", "kthread", NULL };
	struct str name = frame_split(frame).name;

	name = str_split(&name, '@');
	if (is_among(name, starts))
		return ROLE_START;
	if (str_starts_with(name, STR("[")) || is_among(name, glue))
		return ROLE_GLUE;
	if (is_among(name, thread_starts))
		return ROLE_THREAD_START;
	return str_equal(name, STR("main")) ? ROLE_MAIN : ROLE_FUNCTION;
}

bool comm_is_start_up(struct str frame)
{
	return classify(frame) != ROLE_FUNCTION;
}

static enum role role_of(const struct survey *survey, uint32_t node)
{
	uint8_t *role = &survey->roles[tree_name(&survey->profile->tree, node)];

	if (*role == ROLE_UNSET)
		*role = classify(profile_name(survey->profile, node));
	return *role;
}

static bool is_start(const struct survey *survey, uint32_t node)
{
	uint32_t parent = tree_parent(&survey->profile->tree, node);
	enum role role = role_of(survey, node);

	if (role == ROLE_THREAD_START)
		return parent != TREE_ROOT && role_of(survey, parent) == ROLE_GLUE;
	if (role == ROLE_MAIN)
		return parent != TREE_ROOT &&
		       str_starts_with(frame_split(profile_name(survey->profile, parent)).name,
				       STR("[libc"));
	return role == ROLE_START;
}

static bool may_be_comm(const struct survey *survey, uint32_t node)
{
	struct str frame = profile_name(survey->profile, node);

	return frame_split(frame).name.len == frame.len && role_of(survey, node) != ROLE_GLUE &&
	       role_of(survey, node) != ROLE_START;
}

/*
 * Fills in the places, and returns how many frames stand above every start: 0 if that shows no
 * comm, or -1 if no stack has a start. A start is near the root, so stacks with as much above it as
 * below may have been reversed.
 */
static int find_places(const struct survey *survey, struct place *places)
{
	const struct tree *tree = &survey->profile->tree;
	uint32_t least_before = UINT32_MAX, most_before = 0, most_after = 0;

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		struct place place = places[tree_parent(tree, node)];

		if (weight_is_zero(survey->totals[node]))
			continue;
		if (is_start(survey, node)) {
			place = (struct place){ .before = place.before, .has_started = true };
			least_before = place.before < least_before ? place.before : least_before;
			most_before = place.before > most_before ? place.before : most_before;
			/* Nothing is below one of these, which says nothing about the direction. */
			if (frame_is_time_gap(profile_name(survey->profile, node)))
				most_after = UINT32_MAX;
		} else if (role_of(survey, node) != ROLE_GLUE && place.has_started) {
			place.after++;
			most_after = place.after > most_after ? place.after : most_after;
		} else if (role_of(survey, node) != ROLE_GLUE) {
			place.before++;
		}
		places[node] = place;
	}
	if (least_before == UINT32_MAX)
		return -1;
	return most_after > most_before && least_before <= COMM_DEPTH_MAX ? (int)least_before : 0;
}

/* Marks the frames above a start, if every one can be a comm. */
static void mark_above(const struct survey *survey, uint32_t start)
{
	const struct tree *tree = &survey->profile->tree;
	/* A program may be called main, but a marker is too little to show it. */
	bool is_marker = frame_is_marker(profile_name(survey->profile, start));
	uint32_t last = tree_parent(tree, start);

	while (role_of(survey, last) == ROLE_GLUE)
		last = tree_parent(tree, last);
	if (is_marker && weight_to_double(survey->totals[start]) <
				 MARKED_SHARE_MIN * weight_to_double(survey->totals[last]))
		return;
	for (uint32_t node = last; node != TREE_ROOT; node = tree_parent(tree, node)) {
		if (!may_be_comm(survey, node) || (is_marker && role_of(survey, node) == ROLE_MAIN))
			return;
	}
	for (uint32_t node = last; node != TREE_ROOT; node = tree_parent(tree, node))
		survey->is_comm[node] = true;
}

/* Returns whether any stack has a start. */
static bool mark_by_starts(const struct survey *survey)
{
	const struct tree *tree = &survey->profile->tree;
	struct place *places = xcalloc(tree_count(tree), sizeof(*places));
	int depth = find_places(survey, places);

	for (uint32_t node = 1; depth > 0 && node < tree_count(tree); node++) {
		if (places[node].has_started && !places[tree_parent(tree, node)].has_started &&
		    places[node].before == (uint32_t)depth)
			mark_above(survey, node);
	}
	/* The stacks under one label are from one recording, so all have a comm if one has. */
	for (uint32_t node = 1; depth > 1 && node < tree_count(tree); node++)
		survey->is_comm[node] |= survey->depths[node] <= (uint32_t)depth &&
					 survey->is_comm[tree_parent(tree, node)] &&
					 may_be_comm(survey, node) &&
					 role_of(survey, node) != ROLE_MAIN;
	free(places);
	return depth >= 0;
}

/* Whether the frame is "app", "app-12" or "app-12/13", where the command was "./app args". */
static bool is_named_after(struct str frame, struct str command)
{
	struct str program = str_basename(str_split(&command, ' '));

	if (!program.len)
		return false;
	if (!str_cut_prefix(&frame, program) &&
	    !(program.len > COMM_LEN_MAX &&
	      str_cut_prefix(&frame, str_take(program, COMM_LEN_MAX))))
		return false;
	return !frame.len ||
	       (str_cut_prefix(&frame, STR("-")) && frame.len && is_digit(frame.ptr[0]));
}

/* Reversed stacks end in few names and start with many. */
static bool spreads_from_the_root(const struct survey *survey)
{
	const struct profile *profile = survey->profile;
	bool *is_leaf = xcalloc(strtab_count(&profile->names), sizeof(*is_leaf));
	size_t roots = 0, leaves = 0;

	for (uint32_t node = 1; node < tree_count(&profile->tree); node++)
		roots += survey->depths[node] == 1;
	vec_foreach (stack, &profile->stacks) {
		leaves += !is_leaf[tree_name(&profile->tree, stack->node)];
		is_leaf[tree_name(&profile->tree, stack->node)] = true;
	}
	free(is_leaf);
	return roots < leaves;
}

static double share_at_depth(const struct survey *survey, uint32_t depth)
{
	struct weight sum = weight_of(0);

	vec_foreach (stack, &survey->profile->stacks) {
		if (survey->depths[stack->node] == depth)
			weight_add(&sum, stack->weight);
	}
	return weight_to_double(sum) / weight_to_double(survey->totals[TREE_ROOT]);
}

/* prec gives every sample a comm and a frame under it. Filters and --no-comm leave traces. */
static bool is_as_prec_wrote_it(const struct survey *survey)
{
	const struct meta *meta = &survey->profile->meta;

	return meta_has(meta, "sampler") && !weight_is_zero(survey->totals[TREE_ROOT]) &&
	       weight_compare(meta_number(meta, "weight"), survey->totals[TREE_ROOT]) == 0 &&
	       share_at_depth(survey, 1) <= 0 && spreads_from_the_root(survey);
}

/* For samples that never reach start-up code. A saved profile has no command. */
static void mark_by_metadata(const struct survey *survey)
{
	const struct profile *profile = survey->profile;
	const char *command = meta_text(&profile->meta, "command");

	if (!is_as_prec_wrote_it(survey) ||
	    (!command && share_at_depth(survey, 2) < FLAT_SHARE_MIN))
		return;
	for (uint32_t node = 1; node < tree_count(&profile->tree); node++)
		survey->is_comm[node] = survey->depths[node] == 1 && may_be_comm(survey, node) &&
					role_of(survey, node) != ROLE_MAIN &&
					(!command || is_named_after(profile_name(profile, node),
								    str_from(command)));
}

bool *comm_find_nodes(const struct profile *profile, const struct weight *totals)
{
	struct survey survey = {
		.profile = profile,
		.totals = totals,
		.depths = tree_depths(&profile->tree),
		.roles = xcalloc(strtab_count(&profile->names), sizeof(*survey.roles)),
		.is_comm = xcalloc(tree_count(&profile->tree), sizeof(*survey.is_comm)),
	};

	if (!mark_by_starts(&survey))
		mark_by_metadata(&survey);
	free(survey.roles);
	free(survey.depths);
	return survey.is_comm;
}
