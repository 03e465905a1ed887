/* prec: samples a program, and writes its stacks with names. */
#include "lib/tool.h"
#include "record/child.h"
#include "record/live.h"
#include "record/unwind.h"

#define WINDOW_ALIGNMENT 8

static struct settings settings = { .unwinder = &unwinder_rules, .symbols.inlined = true };
static string_list debug_dirs;

static int set_frequency(const char *value, void *frequency, struct error *err)
{
	if (strcmp(value, "max") != 0)
		return option_count(value, frequency, err) < 0
			       ? error_set(err, "expected samples a second, such as 997, or max")
			       : 0;
	*(uint32_t *)frequency = FREQUENCY_MAX;
	return 0;
}

static int set_call_graph(const char *value, void *target, struct error *err)
{
	struct settings *to = target;
	struct str rest = str_from(value);
	struct str method = str_split(&rest, ',');
	bool has_size = strchr(value, ',');
	uint64_t size = 0;

	if (has_size && (!str_to_u64(rest, &size) || size < 1 || size > WINDOW_MAX))
		return error_set(err, "expected a size from 1 to %d after the comma", WINDOW_MAX);
	to->window = to->chain_depth = 0;
	if (str_equal(method, STR("dwarf"))) {
		to->call_graph = CALL_GRAPH_DWARF;
		to->window = (uint32_t)(size + WINDOW_ALIGNMENT - 1) / WINDOW_ALIGNMENT *
			     WINDOW_ALIGNMENT;
	} else if (str_equal(method, STR("fp"))) {
		to->call_graph = CALL_GRAPH_FP;
		to->chain_depth = (uint32_t)size;
	} else if (strcmp(value, "none") == 0) {
		to->call_graph = CALL_GRAPH_NONE;
	} else {
		return error_set(err, "expected dwarf, dwarf,SIZE, fp or none");
	}
	return 0;
}

static int set_unwinder(const char *value, void *target, struct error *err)
{
	VEC(const char *) names = { 0 };

	for (const struct unwinder *const *unwinder = unwinders; *unwinder; unwinder++)
		vec_push(&names, (*unwinder)->name);
	vec_push(&names, NULL);

	int index = option_choose(value, names.items, err);
	vec_deinit(&names);
	if (index < 0)
		return -1;
	*(const struct unwinder **)target = unwinders[index];
	return 0;
}

static const struct option_spec options[] = {
	{ "freq", 'F', "HZ", "samples for each second of CPU time (997)", set_frequency,
	  &settings.frequency },
	{ "call-graph", 0, "HOW", "dwarf (the default), dwarf,SIZE, fp or none", set_call_graph,
	  &settings },
	{ "unwinder", 0, "NAME", "rules (the default) or libunwind", set_unwinder,
	  &settings.unwinder },
	{ "no-inline", 0, NULL, "leave out inlined functions", option_false,
	  &settings.symbols.inlined },
	{ "inline", 0, NULL, NULL, option_true, &settings.symbols.inlined },
	{ "lines", 0, NULL, "add each frame's source file and line", option_true,
	  &settings.symbols.lines },
	{ "debug-dir", 0, "DIR", "look for debug files there before /usr/lib/debug", option_append,
	  &debug_dirs },
	/* perf's switch for stacks, which are on already. */
	{ "stacks", 'g', NULL, NULL, option_ignore, NULL },
	{ 0 },
};

static const struct tool prec = {
	.name = "prec",
	.operands = "[--] COMMAND...",
	.summary = "Runs a command, and writes samples of its stacks as perf script does.\n"
		   "The command's own output goes to standard error, unless -o frees the pipe.\n"
		   "In -o's name, %p is the command's pid, %h the host and %% a percent sign.\n",
	.examples = "  prec ./app | pcollapse | pdemangle | pflame > flame.svg\n"
		    "  prec -F 4999 --lines -o app.txt ./app input.dat\n"
		    "  mpirun -n 8 prec -o 'rank.%h.%p.txt' ./solver\n",
	.options = { options },
	.failure_status = STATUS_OWN_FAILURE,
	.usage_status = STATUS_OWN_FAILURE,
	.runs_command = true,
};

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&prec, argc, argv);

	if (!call.operands[0])
		tool_usage_error(
			"name a command to run, as in: prec ./app | pcollapse | pflame > flame.svg");
	settings.symbols.debug_dirs = (struct debug_dirs){ debug_dirs.items, debug_dirs.count };
	return live_record(&settings, call.operands, call.output_path);
}
