#include "record/runtimes/jit/report.h"

#include <inttypes.h>

#include "lib/base/diag.h"
#include "record/runtimes/jit/process.h"

#define WARNINGS_MAX 5
/* The share, in percent, from which advice is worth a line. */
#define SHARE_LARGE 2

void jit_report_deinit(struct jit_report *report)
{
	vec_deinit(&report->engines);
}

struct engine_counts *jit_report_counts(struct jit_report *report, const struct jit_engine *engine)
{
	vec_foreach (counts, &report->engines) {
		if (counts->engine == engine)
			return counts;
	}
	vec_push(&report->engines, (struct engine_counts){ .engine = engine });
	return &vec_last(&report->engines);
}

static const char *problem_text(enum jit_files_problem problem, bool is_live)
{
	switch (problem) {
	case JIT_FILE_MISSING:
		return is_live ? "it was deleted; leave it in place while prec runs"
			       : "it is not there; give a tree that holds it to --sysroot";
	case JIT_FILE_UNREADABLE:
		return "it is not readable; run prec as its owner";
	case JIT_FILE_STALE:
		return "it is older than the process, so an earlier one with that pid left it";
	case JIT_FILE_OTHER_FILE:
		return is_live ? "it was replaced; leave it in place while prec runs"
			       : "it is not the file that was written; if it is a true copy, use --sysroot /";
	case JIT_FILE_OTHER_OWNER:
		return is_live ? "it belongs to another user than the process does; delete it, and start the program again"
			       : "it belongs to another user than the profile does; if you trust it, use --sysroot /";
	case JIT_FILE_NOT_PLAIN:
		return "it is a link or a special file; put a plain file there";
	default:
		return "it is not a jitdump";
	}
}

static bool may_warn(struct jit_report *report)
{
	return report->warning_count++ < WARNINGS_MAX;
}

static void report_map(struct jit_report *report, const struct jit_process *process)
{
	const struct jit_files *files = &process->files;
	const struct perf_map *map = &process->map;

	if (process->map_problem > JIT_FILE_MISSING && may_warn(report))
		diag_warn("/tmp/perf-%" PRIu32 ".map: not using it, as %s", files->own_pid,
			  problem_text(process->map_problem, files->origin->is_live));
	if (map->bad_lines && may_warn(report))
		diag_warn("/tmp/perf-%" PRIu32 ".map: skipped %" PRIu64
			  " line%s not of the form START SIZE NAME, with the numbers in hex",
			  files->own_pid, map->bad_lines, map->bad_lines == 1 ? "" : "s");
	if (map->fd >= 0 && jit_files_is_before_start(files, map->change_ns) && may_warn(report))
		diag_warn(
			"/tmp/perf-%" PRIu32
			".map: it is older than the process, so names are wrong if an earlier one with that pid left it",
			files->own_pid);
}

void jit_report_files(struct jit_report *report, const struct jit_process *process)
{
	report_map(report, process);
	if (process->dump_problem && may_warn(report))
		diag_warn("%s: not using it, as %s", process->dump_path,
			  problem_text(process->dump_problem, process->files.origin->is_live));
	if (process->dump.damage_offset && may_warn(report))
		diag_warn("%s: offset %#" PRIx64 ": a record is damaged; using those before it",
			  process->dump_path, process->dump.damage_offset);
}

/* Starts a sentence if the part is large, and returns whether it is. */
static bool begin_advice(struct buf *line, uint64_t part, uint64_t whole)
{
	if (!part || (double)part * 100 < (double)whole * SHARE_LARGE)
		return false;
	if (line->len)
		buf_add(line, STR(". "));
	return true;
}

static void advise_on_names(const struct engine_counts *counts, uint64_t samples, struct buf *line)
{
	const struct jit_engine *engine = counts->engine;
	const char *of = engine->name ? " of " : "", *name = engine->name ? engine->name : "";

	if (begin_advice(line, counts->without_file, samples))
		buf_printf(line, "unnamed in generated code%s%s, for want of a perf map; %s%s", of,
			   name, engine->for_names,
			   counts->is_saved
				   ? "; if one was written, give a tree that holds it to --sysroot"
				   : "");
	if (begin_advice(line, counts->not_in_map, samples))
		buf_printf(line, "unnamed in generated code%s%s, which its perf map leaves out; %s",
			   of, name, engine->for_gaps ? engine->for_gaps : engine->for_names);
	if (begin_advice(line, counts->not_in_dump, samples))
		buf_printf(
			line,
			"unnamed in generated code%s%s, which its jitdump lacks so far; let the program exit normally before prec stops, or %s",
			of, name, engine->name ? engine->for_names : "have it flush each record");
}

static void advise_on_stacks(const struct engine_counts *counts, uint64_t samples, struct buf *line)
{
	const struct jit_engine *engine = counts->engine;

	if (begin_advice(line, counts->without_frame_pointer, samples))
		buf_printf(line, "stacks in %s lose callers unless it runs with %s", engine->name,
			   engine->frame_pointer_flag);
	else if (begin_advice(line, counts->truncated, samples))
		buf_printf(
			line,
			"truncated in generated code, which needs frame pointers, or unwinding records in a jitdump");
}

void jit_report_advise(const struct jit_report *report, uint64_t samples, struct buf *line)
{
	vec_foreach (counts, &report->engines) {
		advise_on_names(counts, samples, line);
		advise_on_stacks(counts, samples, line);
	}
	if (begin_advice(line, report->ambiguous, samples))
		buf_printf(
			line,
			"generated code reused its addresses, and got the last name of each; record a jitdump, with perf record -k mono or with prec");
}

uint64_t jit_report_samples(const struct jit_report *report)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < report->engines.count; i++)
		samples += report->engines.items[i].samples;
	return samples;
}
