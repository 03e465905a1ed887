#include "record/output/summary.h"

#include <inttypes.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/base/human.h"
#include "lib/profile/profile.h"
#include "record/process/module_finder.h"

/* The shares, in percent, from which advice is worth a line. */
#define LOST_LARGE 1
#define TRUNCATED_LARGE 2
#define UNNAMED_LARGE 5
#define UNSEEN_LARGE 10
#define UNSAMPLED_LARGE 25
#define GUESSED_LARGE 10
#define RUNNABLE_LARGE 1

static bool is_large(uint64_t part, uint64_t whole, unsigned percent)
{
	return part && (double)part * 100 >= (double)whole * percent;
}

/* Only none shows as 0%, and only all as 100%. */
static void add_share(struct buf *line, uint64_t part, uint64_t whole, const char *what)
{
	double percent = part ? 100.0 * (double)part / (double)whole : 0;

	if (!part || part == whole)
		buf_printf(line, "%.0f%% %s", percent, what);
	else if (percent < 0.05)
		buf_printf(line, "<0.1%% %s", what);
	else
		buf_printf(line, "%.1f%% %s", percent < 99.9 ? percent : 99.9, what);
}

static void add_time(struct buf *line, const char *before, uint64_t ns, const char *after)
{
	buf_add(line, str_from(before));
	human_duration(line, (double)ns);
	buf_add(line, str_from(after));
}

static void add_waiting_time(const struct summary *summary, struct buf *line)
{
	const struct sample_counts *counts = summary->counts;
	const struct origin *origin = summary->origin;

	add_time(line, "; ", counts->off_cpu_weight, " blocked");
	if (origin->time == TIME_WALL)
		add_time(line, ", ", counts->weight - counts->off_cpu_weight, " running");
	if (is_large(origin->runnable_ns, origin->runnable_ns + counts->weight, RUNNABLE_LARGE))
		add_time(line, "; ", origin->runnable_ns, " of waiting for a CPU not shown");
}

static void add_events(const struct summary *summary, struct buf *line)
{
	const struct origin *origin = summary->origin;

	for (size_t i = 0; i < origin->type_count; i++) {
		buf_add(line, i ? STR(", ") : STR(" ("));
		human_count(line, sample_counts_samples_of(summary->counts, origin->types[i]));
		buf_printf(line, " of %s", origin->types[i]->name);
	}
	if (origin->type_count)
		buf_add_char(line, ')');
}

static void add_figures(const struct summary *summary, struct buf *line)
{
	const struct sample_counts *counts = summary->counts;
	uint64_t lost = outcome_lost(summary->outcome);

	if (summary->origin->report.figures.len) {
		buf_add(line, buf_str(&summary->origin->report.figures));
		buf_add(line, STR("; stacks "));
		add_share(line, counts->shares.truncated, counts->shares.all, "truncated, ");
		add_share(line, counts->shares.unnamed, counts->shares.all, "unnamed");
		return;
	}
	human_count(line, counts->samples);
	buf_printf(line, " sample%s", counts->samples == 1 ? "" : "s");
	add_events(summary, line);
	if (summary->outcome->duration_ns) {
		buf_add(line, STR(" in "));
		human_duration(line, (double)summary->outcome->duration_ns);
	}
	buf_add(line, STR("; "));
	add_share(line, lost, lost + counts->samples, "lost, ");
	add_share(line, counts->shares.truncated, counts->shares.all, "truncated, ");
	add_share(line, counts->shares.unnamed, counts->shares.all, "unnamed");
	if (counts->estimated) {
		buf_add(line, STR(", "));
		add_share(line, counts->estimated, counts->samples, "estimated from arcs");
	}
	if (counts->has_waits)
		add_waiting_time(summary, line);
	if (summary->origin->user_only) {
		add_time(line, "; ",
			 sample_counts_system_ns(counts, summary->outcome, summary->origin),
			 " of system time not seen");
	}
}

__attribute__((format(printf, 2, 3))) static void advise(struct buf *line, const char *format, ...)
{
	va_list args;

	if (line->len)
		buf_add(line, STR(". "));
	va_start(args, format);
	buf_vprintf(line, format, args);
	va_end(args);
}

static void advise_on_losses(const struct summary *summary, struct buf *line)
{
	const struct losses *losses = &summary->outcome->losses;
	uint64_t lost = outcome_lost(summary->outcome);
	const char *slow_down = summary->origin->goes_by_count ? "raise -c" : "lower -F";

	if (losses->throttles)
		advise(line, "throttled: the kernel paused sampling %" PRIu64 " times; %s",
		       losses->throttles, slow_down);
	if (!is_large(lost, lost + summary->counts->samples, LOST_LARGE))
		return;
	if (!summary->origin->is_live)
		advise(line,
		       "lost: the recorder fell behind; record again at a lower rate, or with larger buffers");
	else if (losses->in_queue > losses->in_rings)
		advise(line, "lost: the output was not being read; write it to a file with -o");
	else
		advise(line,
		       "lost: the kernel's buffers filled up; %s%s, or copy less stack with --call-graph dwarf,16384",
		       summary->origin->ring_was_limited ? "raise ulimit -l, " : "", slow_down);
}

static const char *problem_text(enum module_problem problem)
{
	if (problem == PROBLEM_MISSING)
		return "was deleted while it ran";
	if (problem == PROBLEM_NOT_ELF)
		return "is not an ELF file";
	return problem == PROBLEM_FORBIDDEN ? "is not readable" : "was replaced while it ran";
}

/* For memory that is no readable ELF file. Returns whether it was. */
static bool advise_on_missing_file(const struct summary *summary, struct buf *line,
				   const char *symptom, const struct module *module)
{
	/* Generated code has advice of its own, if its process is known. */
	if (module->kind == MODULE_ANONYMOUS &&
	    !(summary->outcome->runtimes && summary->outcome->runtimes->generated_samples))
		advise(line,
		       "%s in generated code, which has no symbols or unwind tables; record it with prec itself, and a perf map",
		       symptom);
	else if (module->kind == MODULE_UNMAPPED)
		advise(line,
		       "%s at addresses outside the known mappings; if records were lost, lower -F",
		       symptom);
	else if (module->problem && summary->origin->is_live)
		advise(line,
		       "%s in %s, which %s; keep a readable copy in place until the program ends",
		       symptom, module->path, problem_text(module->problem));
	/* With saved data, a missing file was reported when it was first needed. */
	return module->kind == MODULE_ANONYMOUS || module->kind == MODULE_UNMAPPED ||
	       module->problem;
}

static void advise_on_window(const struct origin *origin, struct buf *line, const char *path)
{
	advise(line, "truncated in %s: stacks are deeper than the %" PRIu32 " bytes copied; ", path,
	       origin->window);
	if (origin->window < WINDOW_MAX)
		buf_printf(line, "record with --call-graph dwarf,%d%s", WINDOW_MAX,
			   origin->ring_was_limited ? " and raise ulimit -l" : "");
	else if (origin->could_be_deep)
		buf_printf(line, "the kernel copies no more");
	else
		buf_printf(
			line,
			"the kernel copies no more, so build with -fno-omit-frame-pointer and use --call-graph fp");
}

static void advise_on_end(const struct summary *summary, struct buf *line,
			  const struct module *module, enum stack_end end)
{
	const char *path = module->path;

	if (summary->origin->has_totals &&
	    (end == END_WINDOW || end == END_HOLE || end == END_OTHER_STACK))
		advise(line,
		       "truncated in %s: on a coroutine's stack or a sigaltstack, only %" PRIu32
		       " bytes of that one are copied",
		       path, summary->origin->window);
	else if (end == END_WINDOW && summary->origin->stops_threads && !summary->origin->window)
		advise(line,
		       "truncated in %s: only so much is copied of a blocked thread's stack, or of one that the program made itself",
		       path);
	else if (end == END_WINDOW)
		advise_on_window(summary->origin, line, path);
	else if (end == END_HOLE)
		advise(line,
		       "truncated in %s: the kernel's copy stops at stack pages that were never touched; prec fills those in, but too late for short threads, so clear large local arrays",
		       path);
	else if (end == END_OTHER_STACK)
		advise(line,
		       "truncated in %s: the callers are on another stack, as with sigaltstack; --call-graph fp can follow them",
		       path);
	else if (end == END_GOROUTINE)
		advise(line,
		       "truncated in %s: the callers are on a goroutine's stack, and no frame pointers lead there; %sbuild any C code with -fno-omit-frame-pointer",
		       path, summary->origin->is_live ? "" : "record with prec itself, and ");
	else if (end == END_TOO_DEEP)
		advise(line, "truncated in %s: the tools read stacks of %d frames at most", path,
		       STACK_FRAMES_MAX);
	else if (end == END_CHAIN_LIMIT && summary->origin->stops_threads)
		advise(line, "truncated in %s: %" PRIu32 " frame pointers are followed at most",
		       path, summary->origin->chain_depth);
	else if (end == END_CHAIN_LIMIT)
		advise(line,
		       "truncated in %s: the kernel follows %" PRIu32
		       " frame pointers at most; use --call-graph dwarf, or raise kernel.perf_event_max_stack",
		       path, summary->origin->chain_depth);
	else if (end == END_BRANCH_LIMIT)
		advise(line,
		       "truncated in %s: the CPU remembers only its last few calls; use --call-graph dwarf",
		       path);
	else if (end == END_PROFILE_LIMIT)
		advise(line,
		       "truncated in %s: this kind of profile keeps only the inner frames of deep stacks; record with prec itself",
		       path);
	else if (end == END_UNKNOWN_FRAME && !module->problem)
		advise(line,
		       "truncated in %s: the kernel hides a blocked thread's frame pointer, and generated code, alloca() and aligned frames do not give it away",
		       path);
	else if (end == END_NOT_COPIED)
		advise(line,
		       "truncated in %s: these waits ended before their stacks could be read; as root, -e context-switches counts them by stack",
		       path);
	else if (end == END_NOT_DELIVERED)
		advise(line,
		       "truncated in %s: the deferred user frames never came, as when a thread exits or perf inject drops them; record without ,defer",
		       path);
	else if (end == END_INTERPRETER)
		advise(line,
		       "truncated in the interpreter: its frames could not be read, or do not match the native stack, as with greenlets, or --call-graph fp without frame pointers");
	else if (end == END_AT_RETURN)
		advise(line,
		       "truncated in %s: a precise sample of a return instruction does not show the caller; sample an event that is not precise",
		       path);
	else if (end == END_FOREIGN_CODE)
		advise(line,
		       "truncated in %s: only x86, ARM and MIPS programs can be unwound; use --call-graph fp",
		       path);
	else if (advise_on_missing_file(summary, line, "truncated", module))
		return;
	else if (end == END_NO_RULE)
		advise(line,
		       "truncated in %s, which has code with no unwind tables or frame pointers; build it with -fasynchronous-unwind-tables",
		       path);
	else
		advise(line,
		       "truncated in %s, whose unwind tables lead nowhere; if it has assembly or switches stacks, fix its .cfi directives or use --call-graph fp",
		       path);
}

static void advise_going_deep(const struct summary *summary, struct buf *line)
{
	uint64_t fixable = 0;

	vec_foreach (entry, &summary->counts->modules)
		fixable += entry->ends[END_WINDOW] + entry->ends[END_HOLE] +
			   entry->ends[END_OTHER_STACK] + entry->ends[END_GOROUTINE] +
			   entry->ends[END_CHAIN_LIMIT];
	if (summary->origin->could_be_deep &&
	    is_large(fixable, summary->counts->shares.all, TRUNCATED_LARGE))
		advise(line, "For whole stacks, record with --deep");
}

static void advise_on_truncation(const struct summary *summary, struct buf *line)
{
	const struct module_counts *worst = NULL;
	enum stack_end worst_end = END_ROOT;

	if (!is_large(summary->counts->shares.truncated, summary->counts->shares.all,
		      TRUNCATED_LARGE))
		return;
	vec_foreach (entry, &summary->counts->modules) {
		for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
			if (entry->ends[end] > (worst ? worst->ends[worst_end] : 0)) {
				worst = entry;
				worst_end = end;
			}
		}
	}
	if (summary->counts->waits_without_stack > (worst ? worst->ends[worst_end] : 0))
		advise(line,
		       "truncated in waits that have no stack: they are a setuid program's, or fell between prec's polls, as short ones do on a busy machine; give prec a CPU of its own");
	else if (worst)
		advise_on_end(summary, line, worst->module, worst_end);
}

static void advise_on_names(const struct summary *summary, struct buf *line)
{
	const struct module_counts *worst = NULL;

	if (!is_large(summary->counts->shares.unnamed, summary->counts->shares.all, UNNAMED_LARGE))
		return;
	vec_foreach (entry, &summary->counts->modules) {
		if (entry->unnamed > (worst ? worst->unnamed : 0))
			worst = entry;
	}
	if (!worst || advise_on_missing_file(summary, line, "unnamed", worst->module))
		return;
	if (module_is_in_kernel(worst->module) && !summary->origin->is_live)
		return;
	if (module_is_in_kernel(worst->module))
		advise(line,
		       "unnamed in the kernel, which hides its symbols; run as root, with kernel.kptr_restrict below 2");
	else if (worst->module->is_from_memory)
		advise(line,
		       "unnamed in %s, which is deleted, replaced or unreadable, so that only its exported names were found; run as root, or give its debug file to --debug-dir",
		       worst->module->path);
	else if (naming_quality(summary->naming, worst->module).is_stripped)
		advise(line,
		       "unnamed in %s, which is stripped; install its debug symbols, or build it without stripping",
		       worst->module->path);
	else
		advise(line,
		       "unnamed in %s, whose symbols leave code out; build it with -g, and keep its local symbols",
		       worst->module->path);
}

static void advise_on_unseen_time(const struct summary *summary, struct buf *line)
{
	const struct origin *origin = summary->origin;
	const struct sample_counts *counts = summary->counts;
	uint64_t unseen = sample_counts_system_ns(counts, summary->outcome, origin);
	uint64_t unsampled = sample_counts_unsampled_ns(counts, summary->outcome, origin);
	uint64_t seen = origin->period_ns ? counts->weight - counts->gap_samples * origin->period_ns
					  : summary->outcome->user_ns;
	uint64_t period_ns = origin->period_ns ? origin->period_ns : NS_PER_S / DEFAULT_FREQUENCY;

	if (unseen > PERIODS_TO_JUDGE * period_ns && is_large(unseen, unseen + seen, UNSEEN_LARGE))
		advise(line,
		       "system time: only root may sample the kernel here; use sudo, or sudo sysctl kernel.perf_event_paranoid=1");
	if (unsampled > PERIODS_TO_JUDGE * period_ns &&
	    is_large(unsampled, unsampled + seen, UNSAMPLED_LARGE)) {
		advise(line, "unsampled: ");
		human_duration(line, (double)unsampled);
		buf_printf(
			line,
			origin->stops_threads
				? " of CPU time, in threads too short to be caught running, or that were let go; perf events see more of those"
				: " of CPU time, in context switches, in setuid programs, or at the ends of short threads and processes; raise -F for the last");
	}
	if (is_large(origin->unseen_wait_ns, origin->unseen_wait_ns + counts->weight,
		     UNSEEN_LARGE)) {
		advise(line, "unsampled: ");
		add_time(
			line, "", origin->unseen_wait_ns,
			origin->stops_threads
				? " off the CPU, in prec's own stops or in waits that it missed; both grow on a busy machine"
				: " off the CPU, in waits that began and ended while prec had no CPU, or taken by a hypervisor");
	}
	if (summary->outcome->left_running)
		advise(line,
		       "not followed: %" PRIu64
		       " of the program's children outlived it; keep it in the foreground, or make it wait",
		       summary->outcome->left_running);
	/* That --start-after never let sampling start has been told. */
	if (origin->is_live && !summary->outcome->duration_ns)
		return;

	bool has_none = counts->samples == counts->gap_samples;
	if (has_none && !line->len && origin->is_on_chosen_cpus)
		advise(line, "no samples: the target hardly ran on those CPUs; leave out -C");
	if (has_none && !line->len && origin->time == TIME_OFF_CPU)
		advise(line, "no samples: the program hardly waited; --wall shows it running too");
	if (has_none && !line->len && origin->is_live && !origin->period_ns)
		advise(line, "no samples: %s hardly occurred; %scount with --stat",
		       origin->event ? origin->event : "the events",
		       origin->goes_by_count ? "lower -c, or " : "");
	if (has_none && !line->len)
		advise(line,
		       "no samples: the program hardly used the CPU; give it more work, raise -F, or see its waits with --wall");
}

static void advise_on_dwarf(const struct summary *summary, struct buf *line)
{
	vec_foreach (entry, &summary->counts->modules) {
		const char *problem =
			entry->module ? naming_quality(summary->naming, entry->module).dwarf_problem
				      : NULL;

		if (problem) {
			advise(line, "no inlined frames in %s: %s", entry->module->path, problem);
			return;
		}
	}
}

static void advise_on_tables(const struct sample_counts *counts, struct buf *line)
{
	const struct module_counts *worst = counts->modules.items;

	if (!is_large(counts->frame_pointer, counts->samples, GUESSED_LARGE))
		return;
	vec_foreach (entry, &counts->modules) {
		if (entry->frame_pointer > worst->frame_pointer)
			worst = entry;
	}
	/* A runtime that keeps no frame pointers has advice of its own. */
	if (worst->module->kind == MODULE_ANONYMOUS)
		return;
	advise(line, "no unwind tables in %s: ", worst->module->path);
	add_share(line, counts->frame_pointer, counts->samples,
		  "of stacks rely on frame pointers, and may skip a caller");
	if (!worst->module->problem)
		buf_add(line, STR("; build it with -fasynchronous-unwind-tables"));
}

static void advise_on_doubts(const struct summary *summary, struct buf *line)
{
	const struct sample_counts *counts = summary->counts;

	advise_on_tables(counts, line);
	vec_foreach (entry, &counts->modules) {
		if (entry->module && finder_was_overwritten(entry->module)) {
			advise(line,
			       "%s was overwritten while in use, so its names may be wrong; delete it before copying a new one there",
			       entry->module->path);
			return;
		}
	}
}

static void add_advice(const struct summary *summary, struct buf *line)
{
	advise_on_losses(summary, line);
	advise_on_truncation(summary, line);
	advise_going_deep(summary, line);
	advise_on_names(summary, line);
	if (summary->outcome->runtimes && summary->outcome->runtimes->advice.len) {
		advise(line, "%s", "");
		buf_add(line, buf_str(&summary->outcome->runtimes->advice));
	}
	advise_on_dwarf(summary, line);
	advise_on_doubts(summary, line);
	if (summary->origin->report.advice.len)
		advise(line, "%.*s", (int)summary->origin->report.advice.len,
		       summary->origin->report.advice.data);
	if (!summary->origin->has_totals)
		advise_on_unseen_time(summary, line);
}

void summary_print(const struct summary *summary)
{
	struct buf line = { 0 };

	add_figures(summary, &line);
	diag_warn("%s", buf_cstr(&line));
	line.len = 0;
	add_advice(summary, &line);
	if (line.len)
		diag_warn("%s", buf_cstr(&line));
	buf_deinit(&line);
}
