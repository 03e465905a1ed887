#include "record/summary.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/human.h"

/* The shares, in percent, from which advice is worth a line. */
#define LOST_LARGE 1
#define TRUNCATED_LARGE 2
#define UNNAMED_LARGE 5
#define UNSEEN_LARGE 10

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

void summary_add_figures(const struct summary *summary, struct buf *line)
{
	const struct tally *tally = summary->tally;
	uint64_t lost = outcome_lost(summary->outcome);

	human_count(line, tally->samples);
	buf_printf(line, " sample%s in ", tally->samples == 1 ? "" : "s");
	human_duration(line, (double)summary->outcome->duration_ns);
	buf_add(line, STR("; "));
	add_share(line, lost, lost + tally->samples, "lost, ");
	add_share(line, tally->truncated, tally->samples, "truncated, ");
	add_share(line, tally->unnamed, tally->samples, "unnamed");
	if (summary->sampling->user_only) {
		buf_add(line, STR("; "));
		human_duration(line, (double)summary->outcome->system_ns);
		buf_add(line, STR(" of system time not seen"));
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

	if (losses->throttles)
		advise(line, "throttled: the kernel paused sampling %" PRIu64 " times; lower -F",
		       losses->throttles);
	if (!is_large(lost, lost + summary->tally->samples, LOST_LARGE))
		return;
	if (losses->in_queue > losses->in_rings)
		advise(line, "lost: the output was not being read; write it to a file with -o");
	else
		advise(line,
		       "lost: the kernel's buffers filled up; %slower -F, or copy less stack with --call-graph dwarf,16384",
		       summary->sampling->ring_was_limited ? "raise ulimit -l, " : "");
}

/* For memory that is no readable ELF file. Returns whether it was. */
static bool advise_on_missing_file(struct buf *line, const char *symptom,
				   const struct module *module)
{
	if (module->kind == MODULE_ANONYMOUS)
		advise(line,
		       "%s in generated code, which has no symbols or unwind tables; turn the JIT compiler off, or have it keep frame pointers",
		       symptom);
	else if (module->kind == MODULE_UNMAPPED)
		advise(line,
		       "%s at addresses outside the known mappings; if records were lost, lower -F",
		       symptom);
	else if (module->kind == MODULE_UNREADABLE)
		advise(line,
		       "%s in %s, which %s; keep a readable copy in place until the program ends",
		       symptom, module->path, module->problem);
	else
		return false;
	return true;
}

static void advise_on_window(const struct sampling *sampling, struct buf *line, const char *path)
{
	advise(line, "truncated in %s: stacks are deeper than the %" PRIu32 " bytes copied; ", path,
	       sampling->window);
	if (sampling->window < WINDOW_MAX)
		buf_printf(line, "use --call-graph dwarf,%d%s", WINDOW_MAX,
			   sampling->ring_was_limited ? " and raise ulimit -l" : "");
	else
		buf_printf(
			line,
			"the kernel copies no more, so build with -fno-omit-frame-pointer and use --call-graph fp");
}

static void advise_on_end(const struct summary *summary, struct buf *line,
			  const struct module *module, enum stack_end end)
{
	const char *path = module->path;

	if (end == END_WINDOW)
		advise_on_window(summary->sampling, line, path);
	else if (end == END_HOLE)
		advise(line,
		       "truncated in %s: the kernel's copy stops at stack pages that were never touched; record for longer, or clear large local arrays",
		       path);
	else if (end == END_OTHER_STACK)
		advise(line,
		       "truncated in %s: the callers are on another stack, as with sigaltstack; --call-graph fp can follow them",
		       path);
	else if (end == END_CHAIN_LIMIT)
		advise(line,
		       "truncated in %s: the kernel follows %" PRIu32
		       " frame pointers at most; use --call-graph dwarf, or raise kernel.perf_event_max_stack",
		       path, summary->sampling->chain_depth);
	else if (end == END_FOREIGN_CODE)
		advise(line,
		       "truncated in %s: 32-bit programs cannot be unwound; use --call-graph fp",
		       path);
	else if (advise_on_missing_file(line, "truncated", module))
		return;
	else if (end == END_NO_RULE)
		advise(line,
		       "truncated in %s, which has code with no unwind tables or frame pointers; build it with -fasynchronous-unwind-tables",
		       path);
	else
		advise(line,
		       "truncated in %s, whose unwind tables lead nowhere; if it has assembly or switches stacks, mend its .cfi directives or use --call-graph fp",
		       path);
}

static void advise_on_truncation(const struct summary *summary, struct buf *line)
{
	const struct module_tally *worst = NULL;
	enum stack_end worst_end = END_ROOT;

	if (!is_large(summary->tally->truncated, summary->tally->samples, TRUNCATED_LARGE))
		return;
	vec_foreach (entry, &summary->tally->modules) {
		for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
			if (entry->ends[end] > (worst ? worst->ends[worst_end] : 0)) {
				worst = entry;
				worst_end = end;
			}
		}
	}
	if (worst)
		advise_on_end(summary, line, worst->module, worst_end);
}

static void advise_on_names(const struct summary *summary, struct buf *line)
{
	const struct module_tally *worst = NULL;

	if (!is_large(summary->tally->unnamed, summary->tally->samples, UNNAMED_LARGE))
		return;
	vec_foreach (entry, &summary->tally->modules) {
		if (entry->unnamed > (worst ? worst->unnamed : 0))
			worst = entry;
	}
	if (!worst || advise_on_missing_file(line, "unnamed", worst->module))
		return;
	if (worst->module->kind == MODULE_KERNEL)
		advise(line,
		       "unnamed in the kernel, which hides its symbols; run as root, with kernel.kptr_restrict below 2");
	else if (symbolizer_is_stripped(naming_symbolizer(summary->naming, worst->module)))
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
	const struct sampling *sampling = summary->sampling;
	const struct tally *tally = summary->tally;
	uint64_t unseen = sampling->user_only ? summary->outcome->system_ns : 0;
	uint64_t unsampled = tally_unsampled_ns(tally, summary->outcome, sampling);

	if (unseen > PERIODS_TO_JUDGE * sampling->period_ns &&
	    is_large(unseen, unseen + tally->weight, UNSEEN_LARGE))
		advise(line,
		       "system time: only root may sample the kernel here; use sudo, or sudo sysctl kernel.perf_event_paranoid=1");
	if (unsampled) {
		advise(line, "unsampled: ");
		human_duration(line, (double)unsampled);
		buf_printf(
			line,
			" of CPU time, in setuid programs or in threads shorter than the sampling period; raise -F for the latter");
	}
	if (!tally->samples && !line->len)
		advise(line,
		       "no samples: the program hardly used the CPU; give it more work, or raise -F");
}

static void advise_on_dwarf(const struct summary *summary, struct buf *line)
{
	vec_foreach (entry, &summary->tally->modules) {
		const struct symbolizer *symbolizer =
			entry->module ? naming_symbolizer(summary->naming, entry->module) : NULL;
		const char *problem = symbolizer ? symbolizer_dwarf_problem(symbolizer) : NULL;

		if (problem) {
			advise(line,
			       "no inlined frames or lines in %s, whose DWARF cannot be read (%s); if it is packed with zstd, use zlib",
			       entry->module->path, problem);
			return;
		}
	}
}

void summary_add_advice(const struct summary *summary, struct buf *line)
{
	advise_on_losses(summary, line);
	advise_on_truncation(summary, line);
	advise_on_names(summary, line);
	advise_on_dwarf(summary, line);
	advise_on_unseen_time(summary, line);
}
