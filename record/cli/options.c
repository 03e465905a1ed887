#include "record/cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/weight.h"
#include "lib/cli/option_values.h"
#include "lib/cli/tool.h"
#include "lib/elf/elf_view.h"
#include "record/samplers/sampler.h"

#define WINDOW_ALIGNMENT 8
/* Above what any kernel hands out. */
#define PID_MAX (UINT32_C(1) << 22)
#define CPU_MAX 8191
#define HEAP_INTERVAL_MAX (1 << 30)
#define SECONDS_MAX 1e9

static struct call call = { .settings.symbols = { .inlined = true, .use_cache = true } };
static string_list debug_dirs;
static bool call_graph_was_given;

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
	call_graph_was_given = true;
	to->window = to->chain_depth = 0;
	if (str_equal(method, STR("dwarf"))) {
		to->call_graph = CALL_GRAPH_DWARF;
		to->window = (uint32_t)(size + WINDOW_ALIGNMENT - 1) / WINDOW_ALIGNMENT *
			     WINDOW_ALIGNMENT;
	} else if (str_equal(method, STR("fp"))) {
		to->call_graph = CALL_GRAPH_FP;
		to->chain_depth = (uint32_t)size;
	} else if (strcmp(value, "lbr") == 0) {
		to->call_graph = CALL_GRAPH_LBR;
	} else if (strcmp(value, "none") == 0) {
		to->call_graph = CALL_GRAPH_NONE;
	} else {
		return error_set(err, "expected dwarf[,SIZE], fp[,DEPTH], lbr or none");
	}
	return 0;
}

static int set_period(const char *value, void *period, struct error *err)
{
	if (!str_to_u64(str_from(value), period) || !*(uint64_t *)period ||
	    *(uint64_t *)period > INT64_MAX)
		return error_set(err, "expected how many events make a sample, such as 100000");
	return 0;
}

static int set_heap_interval(const char *value, void *interval, struct error *err)
{
	uint64_t bytes;

	if (!str_to_u64(str_from(value), &bytes) || !bytes || bytes > HEAP_INTERVAL_MAX)
		return error_set(err, "expected a number of bytes from 1 to %d, such as 65536",
				 HEAP_INTERVAL_MAX);
	*(uint32_t *)interval = (uint32_t)bytes;
	return 0;
}

static void add_once(id_list *ids, uint32_t id)
{
	vec_foreach (known, ids) {
		if (*known == id)
			return;
	}
	vec_push(ids, id);
}

/* pgrep and pidof part their answers with newlines and spaces. */
static int set_ids(const char *value, void *ids, struct error *err)
{
	const char *separators = ", \n";
	const char *at = value + strspn(value, separators);

	do {
		struct str word = { at, strcspn(at, separators) };
		uint64_t id;

		if (!str_to_u64(word, &id) || !id || id > PID_MAX)
			return error_set(
				err, "expected ids with commas between them, such as 1200,1301");
		add_once(ids, (uint32_t)id);
		at += word.len + strspn(at + word.len, separators);
	} while (*at);
	return 0;
}

static int set_cpus(const char *value, void *cpus, struct error *err)
{
	cpu_list spans = { 0 };
	int status = option_cpu_list(value, &spans, err);

	vec_foreach (span, &spans) {
		for (uint32_t cpu = span->first; cpu <= span->last && cpu <= CPU_MAX; cpu++)
			add_once(cpus, cpu);
		if (span->last > CPU_MAX)
			status = error_set(err, "no machine has a CPU %" PRIu32, span->last);
	}
	vec_deinit(&spans);
	return status;
}

static int set_seconds(const char *value, void *ns, struct error *err)
{
	bool may_be_zero = ns == &call.settings.start_after_ns;
	struct weight number;
	double seconds = weight_parse(str_from(value), &number) == WEIGHT_VALID
				 ? weight_to_double(number)
				 : -1;

	if (seconds < 0 || seconds > SECONDS_MAX || (!may_be_zero && seconds * NS_PER_S < 1))
		return error_set(err, "expected a number of seconds, such as 10 or 0.5");
	*(uint64_t *)ns = (uint64_t)(seconds * NS_PER_S);
	return 0;
}

static int set_time(enum sampled_time time, struct error *err)
{
	if (call.settings.time != TIME_ON_CPU && call.settings.time != time)
		return error_set(err,
				 "--wall already shows the waits; give it or --off-cpu, not both");
	call.settings.time = time;
	return 0;
}

static int set_wall(const char *value, void *target, struct error *err)
{
	return set_time(TIME_WALL, err);
}

static int set_off_cpu(const char *value, void *target, struct error *err)
{
	return set_time(TIME_OFF_CPU, err);
}

static int set_python(const char *value, void *interpreter, struct error *err)
{
	return option_string("python", interpreter, err);
}

static int set_directory(const char *value, void *target, struct error *err)
{
	struct stat st;

	if (stat(value, &st) < 0 || !S_ISDIR(st.st_mode))
		return error_set(err, "no such directory");
	return target == &debug_dirs ? option_append(value, target, err)
				     : option_string(value, target, err);
}

static int set_elf_file(const char *value, void *target, struct error *err)
{
	if (!elf_view_path_is_elf(value))
		return error_set(err, "%s", errno == EINVAL ? "not an ELF file" : strerror(errno));
	return option_string(value, target, err);
}

/* The options that only a live recording can obey. */
static const struct option_spec recording_options[] = {
	{ "pid", 'p', "PID[,PID]", "sample running processes, and their children", set_ids,
	  &call.settings.pids },
	{ "no-children", 0, NULL, "with -p, leave out the children that they have", option_true,
	  &call.settings.no_children },
	{ "tid", 't', "TID[,TID]", "sample running threads", set_ids, &call.settings.tids },
	{ "all-cpus", 'a', NULL, "sample the whole machine", option_true,
	  &call.settings.all_processes },
	{ "cpu", 'C', "CPUS", "sample only on these CPUs, such as 0,2-5", set_cpus,
	  &call.settings.cpus },
	{ "duration", 'd', "SECONDS", "stop sampling after that long", set_seconds,
	  &call.settings.duration_ns },
	{ "start-after", 0, "SECONDS", "wait that long before sampling", set_seconds,
	  &call.settings.start_after_ns },
	{ "freq", 'F', "HZ", "samples for each second of CPU time (997)", set_frequency,
	  &call.settings.frequency },
	{ "event", 'e', "EVENT[,EVENT]", "sample these in place of CPU time", option_append,
	  &call.settings.events },
	{ "count", 'c', "PERIOD", "take a sample every PERIOD events", set_period,
	  &call.settings.period },
	{ "wall", 0, NULL, "sample blocked time too", set_wall, NULL },
	{ "off-cpu", 0, NULL, "sample only blocked time", set_off_cpu, NULL },
	{ "deep", 0, NULL, "take whole stacks, however deep", option_true, &call.settings.deep },
	{ "call-graph", 0, "HOW", "dwarf[,SIZE] (the default), fp[,DEPTH], lbr or none",
	  set_call_graph, &call.settings },
	{ "sampler", 0, "NAME", "auto (the default), perf or ptrace", sampler_choose_name,
	  &call.settings.sampler },
	{ "commands", 0, NULL, "root each process at its command: cc1plus parser.cc", option_true,
	  &call.settings.commands },
	{ "stat", 0, NULL, "add a table of counters, as perf stat does", option_true,
	  &call.settings.stat },
	{ "raw", 0, NULL, "save perf.data, to be unwound and named later", option_true,
	  &call.settings.raw },
	{ 0 },
};

static const struct option_spec options[] = {
	{ "python", 0, NULL, "show Python's functions among the native frames", set_python,
	  &call.settings.interpreter },
	{ "heap", 0, NULL, "sample allocations: the peak, leaks and churn", option_true,
	  &call.settings.heap },
	{ "heap-interval", 0, "BYTES", "the mean distance between those samples; 1 is exact",
	  set_heap_interval, &call.settings.heap_interval },
	{ "folded", 0, NULL, "write folded stacks, as pcollapse would", option_true,
	  &call.settings.folded },
	{ "archive", 0, "DIR", "copy the profile's binaries to DIR, for --sysroot", option_string,
	  &call.settings.archive },
	{ "full-command", 0, NULL, "keep all arguments in the profile, even passwords", option_true,
	  &call.settings.full_command },
	{ "unwinder", 0, "rules|libunwind", "the default is rules", option_string,
	  &call.unwinder_name },
	{ "no-inline", 0, NULL, "leave out inlined functions", option_false,
	  &call.settings.symbols.inlined },
	{ "inline", 0, NULL, NULL, option_true, &call.settings.symbols.inlined },
	{ "lines", 0, NULL, "add each frame's source file and line", option_true,
	  &call.settings.symbols.lines },
	{ "no-cache", 0, NULL, "neither read nor write the cache of large debug sections",
	  option_false, &call.settings.symbols.use_cache },
	{ "input", 'i', "PATH", "read a saved profile instead of running a command", option_string,
	  &call.input_path },
	{ "exe", 0, "PROGRAM", "the program that a gmon.out belongs to", set_elf_file,
	  &call.settings.exe },
	{ "sysroot", 0, "DIR", "find a saved profile's binaries under DIR", set_directory,
	  &call.settings.symbols.debug_search.sysroot },
	{ "symfs", 0, "DIR", NULL, set_directory, &call.settings.symbols.debug_search.sysroot },
	{ "debug-dir", 0, "DIR", "look for debug files there before /usr/lib/debug", set_directory,
	  &debug_dirs },
	{ "kallsyms", 0, "FILE", "the recorded kernel's /proc/kallsyms", option_string,
	  &call.kallsyms_path },
	{ "vmlinux", 0, "FILE", "the recorded kernel's ELF image", set_elf_file,
	  &call.settings.vmlinux },
	{ "debuginfod", 0, NULL, "fetch what is missing from DEBUGINFOD_URLS", option_true,
	  &call.settings.symbols.debug_search.use_debuginfod },
	{ "list-events", 0, NULL, "list the events that this machine offers", option_true,
	  &call.list_events },
	{ "doctor", 0, NULL, "say what this machine and a program allow", option_true,
	  &call.doctor },
	/* perf's switch for stacks, which are on already. */
	{ "stacks", 'g', NULL, NULL, option_ignore, NULL },
	{ 0 },
};

static const struct tool prec = {
	.name = "prec",
	.operands = "[--] COMMAND...\n"
		    "       prec [OPTIONS] -p PID | -t TID | -a | -C CPUS [COMMAND...]\n"
		    "       prec [OPTIONS] -i PATH\n"
		    "       prec --doctor [PROGRAM]",
	.summary =
		"Runs a command, and writes samples of its stacks as perf script does.\n"
		"With -i, reads perf.data, OProfile data, gmon.out, or a gperftools or jemalloc profile.\n"
		"The command's own output goes to standard error, unless -o frees the pipe.\n"
		"In -o's name, %p is the command's pid, %h the host and %% a percent sign.\n",
	.examples = "  prec ./app | pcollapse | pdemangle | pflame > flame.svg\n"
		    "  prec -p 1200 -d 10 --wall | pcollapse | pdemangle | pflame > flame.svg\n"
		    "  prec --heap ./app | pcollapse | pdemangle | pflame > peak.svg\n"
		    "  prec -F 4999 --lines -o app.txt ./app input.dat\n"
		    "  prec -i perf.data | pcollapse | pdemangle | pflame > flame.svg\n"
		    "  prec -i oprofile_data --sysroot ~/board | pcollapse | pflame > flame.svg\n"
		    "  mpirun -n 8 prec -o 'rank.%h.%p.txt' ./solver\n",
	.options = { recording_options, options },
	.failure_status = STATUS_OWN_FAILURE,
	.usage_status = STATUS_OWN_FAILURE,
	.runs_command = true,
};

/* The first of the recording options that was given, or NULL. */
static const char *recording_option(const struct settings *settings)
{
	const struct {
		bool is_given;
		const char *name;
	} all[] = {
		{ settings->pids.count, "-p" },
		{ settings->no_children, "--no-children" },
		{ settings->tids.count, "-t" },
		{ settings->all_processes, "-a" },
		{ settings->cpus.count, "-C" },
		{ settings->duration_ns, "-d" },
		{ settings->start_after_ns, "--start-after" },
		{ settings->frequency, "-F" },
		{ settings->events.count, "-e" },
		{ settings->period, "-c" },
		{ settings->time == TIME_WALL, "--wall" },
		{ settings->time == TIME_OFF_CPU, "--off-cpu" },
		{ settings->heap, "--heap" },
		{ settings->heap_interval, "--heap-interval" },
		{ settings->deep, "--deep" },
		{ settings->interpreter, "--python" },
		{ call_graph_was_given, "--call-graph" },
		{ settings->sampler, "--sampler" },
		{ settings->commands, "--commands" },
		{ settings->stat, "--stat" },
		{ settings->raw, "--raw" },
	};

	for (size_t i = 0; i < ARRAY_LEN(all); i++) {
		if (all[i].is_given)
			return all[i].name;
	}
	return NULL;
}

static void check_reading(const struct settings *settings)
{
	if (call.command[0])
		tool_usage_error(
			"-i reads a saved profile, so there is no place for the command %s",
			call.command[0]);
	if (recording_option(settings))
		tool_usage_error("%s is for recording, and -i reads what was recorded already",
				 recording_option(settings));
}

static void check_recording(struct settings *settings)
{
	bool has_ids = settings->pids.count || settings->tids.count;
	struct error err;

	if (has_ids && settings->all_processes)
		tool_usage_error("-a samples every process; leave out -p and -t, or -a");
	if (settings->no_children && !settings->pids.count)
		tool_usage_error("--no-children goes with -p");
	/* As in perf. */
	settings->all_processes |= settings->cpus.count && !has_ids;
	if (!call.command[0] && !has_ids && !settings->all_processes)
		tool_usage_error(
			"name a command to run, as in prec ./app; a process, as in prec -p 1200; or a saved profile, as in prec -i perf.data");
	if (settings->exe || settings->vmlinux || call.kallsyms_path ||
	    settings->symbols.debug_search.sysroot)
		tool_usage_error("--exe, --sysroot, --kallsyms and --vmlinux go with -i");
	settings->heap |= settings->heap_interval > 0;
	if (settings->frequency && settings->period)
		tool_usage_error("-F and -c both set the rate; give one");
	if (sampler_check_settings(settings, &err) < 0)
		tool_usage_error("%s", err.text);
	if (settings->raw && settings->folded)
		tool_usage_error(
			"--raw saves samples without names, so it cannot fold them; later, use prec --folded -i FILE");
}

static void check_doctor(const struct settings *settings)
{
	const char *other = call.input_path    ? "-i"
			    : call.list_events ? "--list-events"
					       : recording_option(settings);

	if (other)
		tool_usage_error(
			"--doctor records nothing, so leave out %s; for a running process, use prec --doctor /proc/PID/exe",
			other);
}

static struct call *read_for(const struct tool *tool, int argc, char **argv)
{
	struct tool_call given = tool_start(tool, argc, argv);
	struct debug_search *search = &call.settings.symbols.debug_search;

	call.command = given.operands;
	call.output_path = given.output_path;
	search->dirs = debug_dirs.items;
	search->dir_count = debug_dirs.count;
	if (call.doctor)
		check_doctor(&call.settings);
	else if (call.input_path)
		check_reading(&call.settings);
	else if (!call.list_events)
		check_recording(&call.settings);
	if (call.list_events && (call.command[0] || call.input_path))
		tool_usage_error(
			"--list-events takes no command, file or pattern; to search the list, pipe it to grep");
	return &call;
}

struct call *options_read(int argc, char **argv)
{
	return read_for(&prec, argc, argv);
}

static int refuse_when_raw_only(const char *value, void *name, struct error *err)
{
	tool_usage_error(
		"--%s needs the full prec, as this static one only records; use --raw -o FILE here, and prec -i FILE there",
		(const char *)name);
}

static bool goes_with_raw(const struct option_spec *spec)
{
	return spec->target == &call.settings.archive || spec->target == &debug_dirs ||
	       spec->target == &call.list_events || spec->target == &call.settings.full_command ||
	       spec->set == option_ignore;
}

struct call *options_read_raw_only(int argc, char **argv)
{
	struct option_spec others[ARRAY_LEN(options)];
	struct tool tool = prec;

	memcpy(others, options, sizeof(others));
	for (struct option_spec *spec = others; spec->name; spec++) {
		if (goes_with_raw(spec))
			continue;
		spec->help = NULL;
		spec->set = refuse_when_raw_only;
		spec->target = (void *)spec->name;
	}
	tool.options[1] = others;
	tool.operands = "--raw -o FILE [--] COMMAND...\n"
			"       prec [OPTIONS] --raw -o FILE -p PID | -t TID | -a | -C CPUS";
	tool.summary = "This static build saves samples as perf.data, and does nothing else.\n"
		       "Read the file with the full prec -i, or with perf.\n";
	tool.examples = "  prec --raw -o app.data --archive files ./app\n"
			"  prec --raw -p 1200 -d 10 | ssh desk 'cat > app.data'\n";
	read_for(&tool, argc, argv);
	if (!call.settings.raw && !call.list_events)
		tool_usage_error(
			"this static prec cannot unwind or name stacks; add --raw -o FILE, and read FILE with the full prec -i");
	return &call;
}
