/* pcollapse: turns samples into folded stacks. */
#include "collapse/formats.h"
#include "lib/base/diag.h"
#include "lib/base/host.h"
#include "lib/cli/tool.h"
#include "lib/formats/folded.h"

/* Threads read the input in turn, so a few keep up with it, and each has a cache to fill. */
#define DEFAULT_THREADS_MAX 4
#define THREADS_MAX 16

static struct fold_settings settings;
static const struct format *format;

static int set_all(const char *value, void *target, struct error *err)
{
	settings.kernel = settings.jit = true;
	return 0;
}

static int set_meta(const char *value, void *target, struct error *err)
{
	settings.meta = settings.no_meta = false;
	return option_true(value, target, err);
}

static uint32_t default_threads(void)
{
	unsigned count = host_usable_cpus();

	return count < DEFAULT_THREADS_MAX ? count : DEFAULT_THREADS_MAX;
}

/* inferno takes 0 for 1, and any larger number. */
static int set_threads(const char *value, void *target, struct error *err)
{
	uint64_t count;

	if (!str_to_u64(str_from(value), &count))
		return error_set(err, "expected a whole number");
	settings.threads = count < THREADS_MAX ? (uint32_t)count : THREADS_MAX;
	return 0;
}

static void settle_inlining(void)
{
	if (settings.context && !settings.inlines)
		diag_warn("--context does nothing without --inline");
	settings.context &= settings.inlines;
	settings.srcline |= settings.context;
}

static const struct option_spec options[] = {
	{ "format", 0, "NAME", "read this format instead of detecting it", option_format, &format },
	{ "event-filter", 0, "EVENT", "keep this event instead of the first", option_string,
	  &settings.event },
	{ "cpu", 0, "LIST", "keep samples from these CPUs, as in 0,2-3", option_cpu_list,
	  &settings.cpus },
	{ "range", 0, "START,END", "keep these seconds, counted from the first sample",
	  option_time_range, &settings.range },
	{ "count", 0, NULL, "weigh each sample 1, not its period", option_true, &settings.count },
	{ "pid", 0, NULL, "root stacks in comm-PID", option_true, &settings.pid },
	{ "tid", 0, NULL, "root stacks in comm-PID/TID", option_true, &settings.tid },
	{ "no-comm", 0, NULL, "leave out the thread's name", option_true, &settings.no_comm },
	{ "by-cpu", 0, NULL, "put the CPU at the root", option_true, &settings.by_cpu },
	{ "skip-after", 0, "NAME", "root stacks in this function; may be repeated", option_append,
	  &settings.skip_after },
	{ "kernel", 0, NULL, "mark kernel frames with _[k]", option_true, &settings.kernel },
	{ "jit", 0, NULL, "mark JIT frames with _[j]", option_true, &settings.jit },
	{ "all", 0, NULL, "both --kernel and --jit", set_all, NULL },
	{ "inline", 0, NULL, "add inlined functions, from the binaries' debug information",
	  option_true, &settings.inlines },
	{ "context", 0, NULL, "with --inline, name frames name:file:line", option_true,
	  &settings.context },
	{ "mark-inlined", 0, NULL, "mark inlined frames with _[i]", option_true,
	  &settings.mark_inlined },
	{ "modules", 0, NULL, "name frames module`name", option_true, &settings.modules },
	{ "srcline", 0, NULL, "name frames name:file:line", option_true, &settings.srcline },
	{ "addrs", 0, NULL, "show the addresses of frames with no symbol", option_true,
	  &settings.addrs },
	{ "timeline", 0, NULL, "keep each sample's time and thread, for the report", option_true,
	  &settings.timeline },
	{ "time-order", 0, NULL, "keep each thread's samples in order, for --flamechart",
	  option_true, &settings.time_order },
	{ "meta", 0, NULL, "write the metadata line even if the input has none", set_meta,
	  &settings.meta },
	{ "no-meta", 0, NULL, "leave out the metadata line", set_meta, &settings.no_meta },
	{ "strict", 0, NULL, "fail on a line that cannot be read", option_true, &settings.strict },
	{ "verbose", 'v', NULL, "say what was read and kept", option_true, &settings.verbose },
	{ "nthreads", 'n', "N", "read with at most N threads", set_threads, NULL },
	{ 0 },
};

static const struct tool tool = {
	.name = "pcollapse",
	.summary =
		"Turns samples from prec or perf script into folded stacks. Also reads pprof, speedscope,\n"
		".cpuprofile, Chrome traces, Firefox and samply profiles, bpftrace, bcc, DTrace, gdb, eu-stack,\n"
		"massif, opreport, callgrind, folded stacks, and the graphs and reports of pflame.\n",
	.examples =
		"  prec ./app | pcollapse | pdemangle | pflame > flame.svg\n"
		"  perf script | pcollapse --all --mark-inlined > app.folded\n"
		"  pcollapse --event-filter alloc_space heap.pb.gz | pflame > heap.svg\n"
		"  prec --wall ./app | pcollapse --timeline | pdemangle | pflame -o report.html\n"
		"  pcollapse --tid --range 2,3 --time-order perf.txt | pflame --flamechart > chart.svg\n",
	.options = { options },
};

int main(int argc, char **argv)
{
	settings.threads = default_threads();

	struct tool_call call = tool_start(&tool, argc, argv);
	struct profile profile;
	struct output out;
	struct error err;

	settle_inlining();
	if (settings.timeline && settings.time_order)
		tool_usage_error(
			"--timeline keeps the order too, also for pflame --flamechart; leave out --time-order");
	tool_open_output(&out, call.output_path);
	profile_init(&profile);

	int status = collapse_files(call.operands, format, &settings, &profile, &err);
	if (status == 0)
		status = folded_write(&profile, &out, &err);
	profile_deinit(&profile);
	fold_settings_deinit(&settings);
	return tool_finish(&out, status, &err);
}
