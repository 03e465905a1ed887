/* What prec reads from the kernel, from JIT compilers and from its command line. */
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/cli/command_label.h"
#include "lib/cli/command_line.h"
#include "lib/elf/kallsyms.h"
#include "lib/fold/settings.h"
#include "lib/profile/meta.h"
#include "record/cli/output_name.h"
#include "record/doctor/libraries.h"
#include "record/doctor/program.h"
#include "record/import/oprofile/oprofile_name.h"
#include "record/os/jit_files.h"
#include "record/os/maps.h"
#include "record/os/proc_maps.h"
#include "record/os/procfs.h"
#include "record/perf/event_parse.h"
#include "record/raw/kernel.h"
#include "record/raw/notes.h"
#include "record/runtimes/jit/dump.h"
#include "record/runtimes/jit/frames.h"
#include "record/runtimes/jit/perf_map.h"
#include "record/samplers/offcpu/kernel_chain.h"
#include "record/samplers/offcpu/mappings.h"
#include "record/samplers/offcpu/probe.h"
#include "record/samplers/ptrace/layout.h"
#include "record/stat/usage.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/record/mock_sysfs.h"

/* The text is also the kernel's symbols. */
static void read_kernel_stack(struct str text)
{
	struct kernel_chains chains = { 0 };
	struct buf chain = { 0 };

	buf_add(&chains.kallsyms, text);
	kernel_chains_convert(&chains, text, &chain);
	fuzz_check(chain.len % sizeof(uint64_t) == 0);
	kernel_chains_deinit(&chains);
	buf_deinit(&chain);
}

/* The file stands for each of a thread's files in /proc. */
static void read_thread_files(const char *path)
{
	struct thread_stat thread_stat = { 0 };
	int fd = open(path, O_RDONLY);

	for (int i = 0; i < THREAD_FILE_COUNT; i++)
		thread_stat.fds[i] = fd;
	thread_stat_read_schedule(&thread_stat, &(struct schedule){ 0 });
	thread_stat_read_stat(&thread_stat, &(struct task_stat){ 0 });
	thread_stat_read_status(&thread_stat, &(struct thread_stat_status){ 0 });
	probe_state(&thread_stat, &(struct kernel_entry){ 0 });
	close(fd);
}

static struct str proc_text;

/* The Makefile has the linker send procfs_read() and procfs_status() here. */
struct buf read_proc_text(void) __asm__("__wrap_procfs_read");
struct buf read_proc_status(void) __asm__("__wrap_procfs_status");

struct buf read_proc_text(void)
{
	struct buf text = { 0 };

	buf_add(&text, proc_text);
	return text;
}

struct buf read_proc_status(void)
{
	return read_proc_text();
}

static void ignore_event(void *context, const struct event *event)
{
}

/* The text stands for each file in /proc that is read whole. */
static void read_proc_files(struct str text)
{
	uint32_t pid = (uint32_t)getpid();
	struct origin origin = { .is_live = true };
	struct raw_kernel kernel = { 0 };
	struct fields records = { .format = NATIVE_BYTE_FORMAT };
	struct target machine = { .kind = TARGET_MACHINE, .cpus = &(id_list){ 0 } };
	struct usage usage = { .target = &machine };
	struct layout layout = { 0 };
	struct mappings mappings = { 0 };
	struct jit_files place;

	proc_text = text;
	raw_kernel_describe(&kernel, &records, &origin);
	raw_kernel_deinit(&kernel);
	buf_deinit(&records.buf);

	usage_start(&usage, false);
	usage_deinit(&usage);

	layout_refresh(&layout, (struct layout_reader){ pid, pid, ignore_event, NULL });
	layout_find(&layout, fuzz_choices(text));
	layout_deinit(&layout);

	mappings_extent(pid, fuzz_choices(text));
	maps_report(UINT32_MAX, ignore_event, NULL);
	mappings_refresh(&mappings, pid, pid, &(struct event_sink){ .handle = ignore_event }, NULL);
	mappings_deinit(&mappings);

	jit_files_init(&place, pid, &origin, NULL);
	jit_files_inspect(&place);
	jit_files_deinit(&place);
}

/* The doctor reads a script's first line, and the loader's cache. */
static void examine(struct str input)
{
	struct findings findings = { 0 };
	struct libraries libraries = { 0 };

	setenv("PATH", FUZZ_SYSROOT, true);
	if (str_starts_with(input, STR("#!")))
		program_examine(&findings, fuzz_file(input), &(struct symbolizer_options){ 0 },
				(struct abilities){ 0 });
	if (str_starts_with(input, STR("glibc-ld")))
		libraries_find(&libraries, FUZZ_SYSROOT "/demo/demo", fuzz_file(input));
	libraries_deinit(&libraries);
	buf_deinit(&findings.text);
}

static void read_facts(struct str text)
{
	struct origin origin = { 0 };

	if (!text.len || str_end(text)[-1])
		return;
	notes_parse_origin(text, false, &origin);
	notes_parse_outcome(text, &(struct outcome){ 0 }, &origin);
	buf_deinit(&origin.command);
	buf_deinit(&origin.arguments);
}

static void read_command_line(struct str argv)
{
	struct command_labels labels = { 0 };
	struct buf line = { 0 };

	command_line_add_full(&line, argv);
	command_line_add_program(&line, argv);
	command_line_add_public(&line, argv, FUZZ_SYSROOT, FUZZ_SYSROOT);
	line.len = 0;
	command_label_add(&labels, &line, argv, FUZZ_SYSROOT, FUZZ_SYSROOT);
	command_labels_deinit(&labels);
	buf_deinit(&line);
}

/* The formats that have a line for each thing. */
static void read_lines(struct str input, const struct fuzz_entry *entry)
{
	struct perf_map map = { .fd = -1 };
	struct symtab symbols = { 0 };

	kallsyms_add(&symbols, input);
	kallsyms_address(input, "_text");
	/* A damaged cache may hold any text in place of the kernel's own code. */
	kallsyms_add_near(&symbols, input, kallsyms_address(input, "_etext") - 1);
	kallsyms_add_near(&symbols, kallsyms_own_code(input),
			  kallsyms_address(input, "_text") + 64);
	symtab_deinit(&symbols);

	perf_map_use(&map, open(fuzz_file(input), O_RDONLY));
	while (!perf_map_read(&map, 1, 1 + fuzz_choices(input) % 4096))
		continue;
	perf_map_finish(&map, 2);
	vec_foreach (function, &map.table.functions)
		fuzz_check(jit_table_find(&map.table, function->start, JIT_TIME_LAST));
	perf_map_deinit(&map);

	read_kernel_stack(input);
	read_facts(input);
	read_command_line(str_take(input, MIN(input.len, 256)));
	read_thread_files(fuzz_file(input));
	read_proc_files(input);
	examine(input);
	while (input.len) {
		struct str line = str_split(&input, '\n');

		oprofile_name_parse(line, &(struct oprofile_name){ 0 });
		proc_maps_next(&line, &(struct maps_line){ 0 });
	}
}

static void read_jitdump(struct str input, const struct fuzz_entry *entry)
{
	struct dump dump = { .fd = open(fuzz_file(input), O_RDONLY) };
	struct arena arena = { 0 };
	struct str file;

	while (!dump_read(&dump, 1, 1024))
		continue;
	vec_foreach (function, &dump.table.functions) {
		uint64_t offset = fuzz_choices(input) % function->size;

		dump_code(&dump, function);
		dump_line(&dump, function, offset, &file);
		frames_rule_from_table(&arch_x86_64, dump_eh_frame(&dump, function), function->size,
				       offset, &arena);
	}
	arena_deinit(&arena);
	dump_deinit(&dump);
}

static void remove_mock(void)
{
	mock_sysfs_destroy(NULL);
}

/* The first line is an option's value. The second defines an event or a field in sysfs. */
static void read_options(struct str input, const struct fuzz_entry *entry)
{
	if (!plain_machine.tracefs)
		fuzz_check(mock_sysfs_create(NULL) == 0 && atexit(remove_mock) == 0);

	char *value = str_dup(str_split(&input, '\n')), *definition = str_dup(input);
	struct fold_settings settings = { 0 };
	struct error err = { "" };
	struct buf name = { 0 };

	if (*definition) {
		mock_write("plain/cpu/events/given", definition);
		mock_write("plain/cpu/format/field", definition);
	}
	for (int is_hybrid = 0; is_hybrid < 2; is_hybrid++) {
		event_specs specs = { 0 };

		if (events_parse(is_hybrid ? &hybrid_machine : &plain_machine, str_from(value),
				 &specs, &err) < 0) {
			fuzz_check(err.text[0]);
		} else {
			vec_foreach (spec, &specs)
				free(event_spec_label(spec, false));
		}
		event_specs_deinit(&specs);
	}
	fuzz_check(meta_events_are_alike(value, value));
	output_name_expand(value, 1, &name, &err);
	option_cpu_list(value, &settings.cpus, &err);
	option_time_range(value, &settings.range, &err);
	fold_settings_deinit(&settings);
	buf_deinit(&name);
	free(value);
	free(definition);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "lines", "tests/fixtures/oprofile/mixed/kallsyms.txt", read_lines },
	{ "jitdump", "", read_jitdump },
	{ "events", "", read_options },
	{ 0 },
};
