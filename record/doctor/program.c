#include "record/doctor/program.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/io/fd.h"
#include "record/arch/arch.h"
#include "record/doctor/binary.h"
#include "record/doctor/libraries.h"
#include "record/os/command.h"
#include "record/os/jit_engine.h"
#include "record/samplers/ptrace/obstacles.h"

/* As in the kernel. */
#define SCRIPT_LINE_MAX 256
#define INTERPRETERS_MAX 4
#define NAMES_LISTED 8
#define PERCENT_MOST 50

#define FIX_TABLES "build with -fasynchronous-unwind-tables"
#define FIX_PACKAGED "install the -dbgsym or debuginfo package, or use --debug-dir or --debuginfod"

char *program_find(const char *name, struct error *err)
{
	char *path = command_find(name);
	struct stat st;

	if (!path && stat(name, &st) == 0 && S_ISREG(st.st_mode))
		error_format(err, "%s: not found on PATH; try ./%s", name, name);
	else if (!path)
		error_format(err, "%s: not found on PATH", name);
	else if (stat(path, &st) < 0)
		error_format(err, "%s: %s", name, strerror(errno));
	else if (!S_ISREG(st.st_mode))
		error_format(err, "%s: not a file; name the program that you want to profile",
			     name);
	else
		return path;
	free(path);
	return NULL;
}

/* The program that a script's first line names, which the caller frees; NULL if it is no script. */
static char *interpreter_of(const char *path)
{
	char head[SCRIPT_LINE_MAX];
	int fd = open_regular_file(path);
	ssize_t len = fd < 0 ? 0 : fd_read(fd, head, sizeof(head));
	struct str rest = { head, len > 0 ? (size_t)len : 0 };
	struct str line = str_split(&rest, '\n');

	if (fd >= 0)
		close(fd);
	if (!str_cut_prefix(&line, STR("#!")))
		return NULL;
	line = str_trim(line);

	struct str word = str_take_word(&line);
	if (str_equal(str_basename(word), STR("env")) && line.len) {
		do
			word = str_take_word(&line);
		while (str_starts_with(word, STR("-")) || str_find_char(word, '='));
	}
	return str_dup(word);
}

/* Gives the file that would really run, which the caller frees; or NULL. */
static char *follow_scripts(struct findings *findings, const char *first_path)
{
	char *path = xstrdup(first_path), *name;
	struct error err;

	for (int i = 0; path && i < INTERPRETERS_MAX && (name = interpreter_of(path)); i++) {
		free(path);
		path = program_find(name, &err);
		if (path) {
			findings_add(findings, VERDICT_NOTE, "script",
				     "the rest is about its interpreter, %s", path);
		} else {
			findings_add(findings, VERDICT_FAILS, "script", "its interpreter, %s",
				     err.text);
			findings_fix(findings, "install it, or fix the script's first line");
		}
		free(name);
	}

	char *real = path ? xrealpath(path) : NULL;
	free(path);
	return real;
}

/* Returns whether there is more to say. */
static bool report_format(struct findings *findings, const char *path)
{
	Elf *elf = elf_file_open(path);
	GElf_Ehdr header;
	bool is_elf = elf && gelf_getehdr(elf, &header);

	elf_end(elf);
	if (access(path, R_OK) < 0) {
		findings_add(findings, VERDICT_FAILS, "format",
			     "not readable, so its frames would have no names and no callers");
		findings_fix(findings, "chmod a+r it, or run prec as its owner");
	} else if (!is_elf) {
		findings_add(findings, VERDICT_FAILS, "format", "neither ELF nor a #! script");
		findings_fix(findings, "name the program that runs it, such as java, node or sh");
	} else if (!arch_for_machine(header.e_machine)) {
		findings_add(findings, VERDICT_LIMITED, "unwind tables",
			     "of no use, as only x86, ARM and MIPS programs can be unwound");
		findings_fix(findings,
			     "build with -fno-omit-frame-pointer, and use --call-graph fp");
	}
	return is_elf;
}

static void report_own_file(struct findings *findings, const struct binary_facts *facts)
{
	if (facts->percent_without_tables) {
		findings_add(
			findings, VERDICT_LIMITED, "unwind tables",
			"missing for %s of its code, where stacks stop unless it has frame pointers",
			facts->percent_without_tables > PERCENT_MOST ? "most" : "part");
		findings_fix(findings, FIX_TABLES);
	} else if (facts->needs_no_tables) {
		findings_add(findings, VERDICT_FINE, "unwind tables",
			     "where it has none, its code is read");
	} else if (facts->can_be_unwound && !facts->has_text) {
		findings_add(findings, VERDICT_NOTE, "unwind tables",
			     "not checked, as no .text section tells where its code is");
	} else if (facts->can_be_unwound) {
		findings_add(findings, VERDICT_FINE, "unwind tables", "they cover its code");
	}
	if (facts->has_symbols) {
		findings_add(findings, VERDICT_FINE, "symbols", "its functions have names");
	} else {
		findings_add(findings, VERDICT_LIMITED, "symbols",
			     "it is stripped, so only exported functions have names");
		findings_fix(findings, "do not strip it, or " FIX_PACKAGED);
	}
	if (facts->dwarf_problem) {
		findings_add_message(findings, VERDICT_LIMITED, "debug info", facts->dwarf_problem);
	} else if (facts->uses_go_table) {
		findings_add(findings, VERDICT_FINE, "debug info", "in Go's own function table");
	} else if (facts->has_dwarf && !facts->has_lines) {
		findings_add(
			findings, VERDICT_NOTE, "debug info",
			"for little of its code, so the rest has no inlined frames and no lines");
		findings_fix(findings, "build all of it with -g");
	} else if (facts->has_dwarf) {
		findings_add(findings, VERDICT_FINE, "debug info", "in %s%s",
			     facts->debug_path ? "the debug file " : "the program itself",
			     facts->debug_path ? facts->debug_path : "");
	} else {
		findings_add(findings, VERDICT_NOTE, "debug info",
			     "none, and no debug file with it, so no inlined frames and no lines");
		findings_fix(findings, "build with -g, or " FIX_PACKAGED);
	}
}

/* The libraries that lack one thing. */
struct lack {
	size_t count;
	struct buf names;
};

static void add_if_lacking(struct lack *lack, bool is_lacking, struct str path)
{
	if (!is_lacking || lack->count++ >= NAMES_LISTED)
		return;
	buf_add(&lack->names, lack->count > 1 ? STR(", ") : STR(""));
	buf_add(&lack->names, str_basename(path));
}

static void report_lack(struct findings *findings, struct lack *lack, enum verdict verdict,
			const char *topic, const char *what, const char *fix)
{
	if (lack->count > NAMES_LISTED)
		buf_printf(&lack->names, " and %zu more", lack->count - NAMES_LISTED);
	if (lack->count) {
		findings_add(findings, verdict, topic, "%s %s", what, buf_cstr(&lack->names));
		findings_fix(findings, "%s", fix);
	} else {
		findings_add(findings, VERDICT_FINE, topic, "in all");
	}
	buf_deinit(&lack->names);
}

static void report_libraries(struct findings *findings, const struct libraries *libraries,
			     const struct symbolizer_options *options)
{
	struct lack files = { 0 }, tables = { 0 }, symbols = { 0 }, dwarf = { 0 };
	uint32_t count = strtab_count(&libraries->paths) - 1;

	if (!count && !strtab_count(&libraries->missing))
		return;
	findings_heading(findings, "Its libraries: %u found, besides any that it opens later",
			 count);
	vec_foreach (name, &libraries->missing.strings)
		add_if_lacking(&files, true, *name);
	if (files.count)
		report_lack(findings, &files, VERDICT_FAILS, "files", "cannot find",
			    "install what is missing, or set LD_LIBRARY_PATH");
	if (!count)
		return;
	for (uint32_t i = 1; i <= count; i++) {
		struct str path = strtab_get(&libraries->paths, i);
		struct binary_facts facts = binary_examine(path.ptr, options, false);

		add_if_lacking(&tables, facts.percent_without_tables, path);
		add_if_lacking(&symbols, !facts.has_symbols, path);
		add_if_lacking(&dwarf, !facts.has_dwarf && !facts.uses_go_table, path);
		binary_facts_deinit(&facts);
	}
	report_lack(findings, &tables, VERDICT_LIMITED, "unwind tables",
		    "missing for part or all of", FIX_TABLES);
	report_lack(findings, &symbols, VERDICT_LIMITED, "symbols", "only exported ones in",
		    FIX_PACKAGED);
	report_lack(findings, &dwarf, VERDICT_NOTE, "debug files", "no inlined frames or lines in",
		    "build with -g, or " FIX_PACKAGED);
}

static void report_runtime(struct findings *findings, const struct libraries *libraries)
{
	const struct jit_engine *engine = NULL;

	vec_foreach (path, &libraries->paths.strings)
		engine = jit_engine_preferred(engine, jit_engine_of_file(path->ptr));
	if (!engine)
		return;
	findings_add(findings, VERDICT_NOTE, "JIT code",
		     "%s names its generated code only if asked", engine->name);
	findings_fix(findings, "%s", engine->for_names);
	if (engine->frame_pointer_flag)
		findings_fix(findings, "for whole stacks, add %s", engine->frame_pointer_flag);
}

static void report_obstacles(struct findings *findings, const char *path,
			     struct abilities abilities)
{
	struct obstacles obstacles = obstacles_of_command(path);
	struct buf line = { 0 };
	struct stat st;

	if (abilities.has_perf_events && stat(path, &st) == 0 &&
	    (((st.st_mode & S_ISUID) && st.st_uid != geteuid()) || obstacles.is_setgid ||
	     obstacles.has_capabilities)) {
		findings_add(
			findings, VERDICT_FAILS, "privileges",
			"it changes its user or privileges as it starts, and the kernel then ends perf events");
		findings_fix(findings, "profile a copy without setuid, setgid and capabilities");
	} else if (obstacles_describe(obstacles, "it", &line)) {
		findings_add_message(findings,
				     abilities.has_perf_events ? VERDICT_NOTE : VERDICT_LIMITED,
				     "under ptrace", buf_cstr(&line));
	}
	buf_deinit(&line);
}

void program_examine(struct findings *findings, const char *path,
		     const struct symbolizer_options *options, struct abilities abilities)
{
	findings_heading(findings, "The program: %s", path);

	char *real = follow_scripts(findings, path);
	if (real && report_format(findings, real)) {
		struct binary_facts facts = binary_examine(real, options, true);
		struct libraries libraries = { 0 };

		libraries_find(&libraries, real, LOADER_CACHE_PATH);
		report_own_file(findings, &facts);
		report_runtime(findings, &libraries);
		report_obstacles(findings, real, abilities);
		report_libraries(findings, &libraries, options);
		libraries_deinit(&libraries);
		binary_facts_deinit(&facts);
	}
	free(real);
}
