/* prec: samples a program, or reads a saved profile, and writes its stacks with names. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/input.h"
#include "lib/symbols/debuginfod.h"
#include "lib/symbols/kallsyms.h"
#include "lib/tool.h"
#include "record/live/live.h"
#include "record/output_name.h"
#include "record/saved/saved.h"
#include "record/unwind/unwind.h"

#define WINDOW_ALIGNMENT 8

static struct settings settings = { .unwinder = &unwinder_rules, .symbols.inlined = true };
static string_list debug_dirs;
static const char *input_path, *kallsyms_path;
static struct buf kallsyms_text;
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
	Elf *elf = elf_file_open(value);

	if (!elf)
		return error_set(err, "%s",
				 access(value, R_OK) < 0 ? strerror(errno) : "not an ELF file");
	elf_end(elf);
	return option_string(value, target, err);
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
	{ "input", 'i', "PATH", "read a saved profile instead of running a command", option_string,
	  &input_path },
	{ "exe", 0, "PROGRAM", "the program that a gmon.out belongs to", set_elf_file,
	  &settings.exe },
	{ "sysroot", 0, "DIR", "find a saved profile's binaries under DIR", set_directory,
	  &settings.symbols.debug_search.sysroot },
	{ "symfs", 0, "DIR", NULL, set_directory, &settings.symbols.debug_search.sysroot },
	{ "debug-dir", 0, "DIR", "look for debug files there before /usr/lib/debug", set_directory,
	  &debug_dirs },
	{ "kallsyms", 0, "FILE", "the recorded kernel's /proc/kallsyms", option_string,
	  &kallsyms_path },
	{ "vmlinux", 0, "FILE", "the recorded kernel's ELF image", set_elf_file,
	  &settings.vmlinux },
	{ "debuginfod", 0, NULL, "fetch what is missing from DEBUGINFOD_URLS", option_true,
	  &settings.symbols.debug_search.use_debuginfod },
	/* perf's switch for stacks, which are on already. */
	{ "stacks", 'g', NULL, NULL, option_ignore, NULL },
	{ 0 },
};

static const struct tool prec = {
	.name = "prec",
	.operands = "[--] COMMAND...\n       prec [OPTIONS] -i PATH",
	.summary = "Runs a command, and writes samples of its stacks as perf script does.\n"
		   "With -i, reads perf.data, OProfile data, gmon.out or a gperftools profile.\n"
		   "The command's own output goes to standard error, unless -o frees the pipe.\n"
		   "In -o's name, %p is the command's pid, %h the host and %% a percent sign.\n",
	.examples = "  prec ./app | pcollapse | pdemangle | pflame > flame.svg\n"
		    "  prec -F 4999 --lines -o app.txt ./app input.dat\n"
		    "  prec -i perf.data | pcollapse | pdemangle | pflame > flame.svg\n"
		    "  prec -i oprofile_data --sysroot ~/board | pcollapse | pflame > flame.svg\n"
		    "  mpirun -n 8 prec -o 'rank.%h.%p.txt' ./solver\n",
	.options = { options },
	.failure_status = STATUS_OWN_FAILURE,
	.usage_status = STATUS_OWN_FAILURE,
	.runs_command = true,
};

static void check_call(char **command)
{
	if (input_path && command[0])
		tool_usage_error(
			"-i reads a saved profile, so there is no place for the command %s",
			command[0]);
	if (input_path && (settings.frequency || call_graph_was_given))
		tool_usage_error(
			"-F and --call-graph are for recording; a saved profile has its own");
	if (input_path)
		return;
	if (!command[0])
		tool_usage_error(
			"name a command to run, as in prec ./app, or a saved profile, as in prec -i perf.data");
	if (settings.exe || settings.vmlinux || kallsyms_path ||
	    settings.symbols.debug_search.sysroot)
		tool_usage_error("--exe, --sysroot, --kallsyms and --vmlinux go with -i");
}

static int read_kallsyms(struct error *err)
{
	struct input in;
	struct str line;
	int status;

	if (input_open(&in, kallsyms_path, false, err) < 0)
		return -1;
	while ((status = input_line(&in, &line, err)) > 0) {
		buf_add(&kallsyms_text, line);
		buf_add_char(&kallsyms_text, '\n');
	}
	input_close(&in);
	settings.kallsyms = buf_str(&kallsyms_text);
	if (status == 0 && !kallsyms_has_addresses(settings.kallsyms))
		return error_set(
			err,
			"%s: no symbol has an address; copy /proc/kallsyms as root, on the recorded machine",
			kallsyms_path);
	return status;
}

static int convert_saved(const char *output_pattern)
{
	struct buf name = { 0 };
	struct output out;
	struct error err;

	tool_survive_interrupt_if_piped((char *[]){ (char *)input_path, NULL });
	if ((kallsyms_path && read_kallsyms(&err) < 0) ||
	    (output_pattern && output_name_expand(output_pattern, getpid(), &name, &err) < 0))
		diag_die("%s", err.text);
	tool_open_output(&out, output_pattern ? buf_cstr(&name) : NULL);
	buf_deinit(&name);

	int status = tool_finish(&out, saved_convert(&settings, input_path, &out, &err), &err);
	return status == 0 && saved_stopping_signal() ? 128 + saved_stopping_signal() : status;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&prec, argc, argv);
	struct debug_search *search = &settings.symbols.debug_search;
	struct error err;

	check_call(call.operands);
	search->dirs = debug_dirs.items;
	search->dir_count = debug_dirs.count;
	if (search->use_debuginfod && debuginfod_load(&err) < 0)
		diag_die("%s", err.text);
	return input_path ? convert_saved(call.output_path)
			  : live_record(&settings, call.operands, call.output_path);
}
