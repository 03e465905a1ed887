#include "lib/comm.h"

#include "lib/frame.h"

/* Room for two labels, a CPU and the comm. */
#define COMM_DEPTH_MAX 4
/* Unnamed start-up code may stand between the comm and the first frame that is recognised. */
#define START_DEPTH_MAX (COMM_DEPTH_MAX + 3)
#define COMM_LEN_MAX 15
/* The share of the weight that must show where stacks start. */
#define QUORUM 0.2

struct survey {
	const struct profile *profile;
	const struct weight *totals;
	uint32_t *depths;
};

static bool is_among(struct str frame, const char *const *names)
{
	struct str name = frame_split(frame).name;

	name = str_split(&name, '@');
	while (*names && !str_equal(name, str_from(*names)))
		names++;
	return *names != NULL;
}

/* Whether no function of the program can be a caller of this frame. */
static bool starts_a_stack(struct str frame)
{
	static const char *const starts[] = {
		MARKER_TRUNCATED,    MARKER_ESTIMATED,         "_start",
		"__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main",
		"start_thread",      "runtime.goexit",         "runtime.goexit.abi0",
		"ret_from_fork",     "ret_from_fork_asm",      NULL
	};

	return is_among(frame, starts);
}

static bool may_precede_a_start(struct str frame)
{
	static const char *const clones[] = { "clone",        "clone3",
					      "__clone",      "__clone3",
					      "__GI___clone", "__GI___clone3",
					      "thread_start", NULL };

	return str_starts_with(frame_split(frame).name, STR("[")) || is_among(frame, clones);
}

static bool may_be_comm(struct str frame)
{
	return frame_split(frame).name.len == frame.len && !frame_is_marker(frame) &&
	       !starts_a_stack(frame);
}

/* The number of frames that most often precede the start of a stack, or -1 if few stacks tell. */
static int depth_from_starts(const struct survey *survey)
{
	const struct profile *profile = survey->profile;
	const struct tree *tree = &profile->tree;
	bool *has_started = xcalloc(tree_count(tree), sizeof(*has_started));
	struct weight votes[START_DEPTH_MAX] = { 0 };
	int best = 0;

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t above = tree_parent(tree, node);

		has_started[node] = has_started[above];
		if (has_started[node] || survey->depths[node] > START_DEPTH_MAX ||
		    !starts_a_stack(profile_name(profile, node)))
			continue;
		has_started[node] = true;
		while (above != TREE_ROOT && may_precede_a_start(profile_name(profile, above)))
			above = tree_parent(tree, above);
		weight_add(&votes[survey->depths[above]], survey->totals[node]);
	}
	free(has_started);
	for (int depth = 1; depth <= COMM_DEPTH_MAX; depth++) {
		if (weight_compare(votes[depth], votes[best]) > 0)
			best = depth;
	}
	return weight_to_double(votes[best]) >= QUORUM * weight_to_double(survey->totals[TREE_ROOT])
		       ? best
		       : -1;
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

/* With pcollapse --modules, a comm is the one frame that has none. */
static bool only_roots_lack_modules(const struct survey *survey)
{
	const struct profile *profile = survey->profile;
	bool any = false;

	for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
		if (survey->depths[node] > 2 ||
		    !frame_split(profile_name(profile, node)).module.len)
			continue;
		if (survey->depths[node] == 1)
			return false;
		any |= !may_precede_a_start(
			profile_name(profile, tree_parent(&profile->tree, node)));
	}
	return any;
}

/* A root of that name is a function if nothing is under it, or if the stacks are reversed. */
static bool a_root_is_the_command(const struct survey *survey, struct str command)
{
	const struct profile *profile = survey->profile;
	bool is_root = false, is_always_leaf = true;

	for (uint32_t node = 1; node < tree_count(&profile->tree); node++)
		is_root |= survey->depths[node] == 2 &&
			   is_named_after(profile_name(profile, tree_parent(&profile->tree, node)),
					  command);
	vec_foreach (stack, &profile->stacks)
		is_always_leaf = is_always_leaf &&
				 is_named_after(profile_name(profile, stack->node), command);
	return is_root && !is_always_leaf;
}

/* prec gives every sample a comm, so a flat one has two frames until a filter changes that. */
static bool is_flat_from_prec(const struct survey *survey)
{
	const struct profile *profile = survey->profile;
	struct weight whole = survey->totals[TREE_ROOT], flat = weight_of(0);

	if (!meta_has(&profile->meta, "sampler") ||
	    weight_compare(meta_number(&profile->meta, "weight"), whole) != 0)
		return false;
	vec_foreach (stack, &profile->stacks) {
		if (survey->depths[stack->node] == 1)
			return false;
		if (survey->depths[stack->node] == 2)
			weight_add(&flat, stack->weight);
	}
	return weight_to_double(flat) >= QUORUM * weight_to_double(whole);
}

static bool roots_look_like_comms(const struct survey *survey)
{
	const char *command = meta_text(&survey->profile->meta, "command");

	if (only_roots_lack_modules(survey))
		return true;
	return command ? a_root_is_the_command(survey, str_from(command))
		       : is_flat_from_prec(survey);
}

bool *comm_find_nodes(const struct profile *profile, const struct weight *totals)
{
	const struct tree *tree = &profile->tree;
	struct survey survey = { profile, totals, tree_depths(tree) };
	bool *is_comm = xcalloc(tree_count(tree), sizeof(*is_comm));
	int depth = depth_from_starts(&survey);

	if (depth < 0)
		depth = roots_look_like_comms(&survey);
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t parent = tree_parent(tree, node);

		is_comm[node] = survey.depths[node] <= (uint32_t)depth &&
				(parent == TREE_ROOT || is_comm[parent]) &&
				may_be_comm(profile_name(profile, node));
	}
	free(survey.depths);
	return is_comm;
}
