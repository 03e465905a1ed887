/* pfocus: selects and reshapes stacks by patterns. */
#include "lib/analysis/focus.h"
#include "lib/analysis/time_select.h"
#include "lib/base/diag.h"
#include "lib/tool/filter.h"

static VEC(struct focus_step) steps;
static VEC(struct time_range) ranges;
static struct buf threads; /* with a comma after each */
static bool literal;

static int add_range(const char *value, void *target, struct error *err)
{
	vec_extend(&ranges, ranges.count + 1);
	return option_time_range(value, &vec_last(&ranges), err);
}

static int add_threads(const char *value, void *target, struct error *err)
{
	buf_printf(&threads, "%s,", value);
	return 0;
}

static int add_step(const char *value, void *action, struct error *err)
{
	vec_push(&steps,
		 (struct focus_step){ .action = *(enum focus_action *)action, .argument = value });
	return 0;
}

#define STEP(which)                     \
	add_step, (enum focus_action[]) \
	{                               \
		which                   \
	}

static const struct option_spec options[] = {
	{ "keep", 0, "RE", "keep only the stacks with a matching frame", STEP(FOCUS_KEEP) },
	{ "drop", 0, "RE", "drop the stacks with a matching frame", STEP(FOCUS_DROP) },
	{ "hide", 0, "RE", "remove matching frames", STEP(FOCUS_HIDE) },
	{ "only", 0, "RE", "remove all other frames, but for markers", STEP(FOCUS_ONLY) },
	{ "from", 0, "RE", "start stacks at the outermost match; drop the others",
	  STEP(FOCUS_FROM) },
	{ "until", 0, "RE", "end stacks at the outermost match", STEP(FOCUS_UNTIL) },
	{ "rename", 0, "RE=TEXT", "replace each match in a name; \\1 is a group",
	  STEP(FOCUS_RENAME) },
	{ "reverse", 0, NULL, "put each stack's leaf at the root", STEP(FOCUS_REVERSE) },
	{ "range", 0, "START,END", "keep these seconds of a profile from pcollapse --timeline",
	  add_range, NULL },
	{ "thread", 0, "LIST", "keep these threads of such a profile, by id or name", add_threads,
	  NULL },
	{ "fixed-strings", 'F', NULL, "take all patterns literally", option_true, &literal },
	{ 0 },
};

static const struct tool tool = {
	.name = "pfocus",
	.summary = "Select and reshape folded stacks by extended regular expressions.\n"
		   "Options may be repeated, and apply in the order given.\n",
	.examples =
		"  pfocus --from '^parse$' app.folded | pflame > parse.svg\n"
		"  pfocus --drop idle --hide '^std::' app.folded | preport\n"
		"  pfocus --range 1.05,1.25 timed.folded | preport\n"
		"  pfocus --keep malloc --until malloc --reverse app.folded | pflame > callers.svg\n",
	.options = { options, filter_option_table, folded_option_table },
};

static int change(struct profile *profile, struct error *err)
{
	if (threads.len && select_threads(profile, buf_str(&threads), err) < 0)
		return -1;
	vec_foreach (range, &ranges) {
		if (profile->stacks.count && select_range(profile, range, err) < 0)
			return -1;
	}
	if (!profile->stacks.count)
		return 0;
	vec_foreach (step, &steps) {
		if (focus_step_apply(step, profile, err) < 0)
			return -1;
		if (!profile->stacks.count) {
			diag_warn("no stack is left after '%s'", step->argument);
			break;
		}
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);
	struct error err;

	vec_foreach (step, &steps) {
		if (focus_step_prepare(step, literal, &err) < 0)
			tool_usage_error("%s", err.text);
	}

	int status = filter_run(&call, change);
	vec_foreach (step, &steps)
		focus_step_deinit(step);
	vec_deinit(&steps);
	vec_deinit(&ranges);
	buf_deinit(&threads);
	return status;
}
