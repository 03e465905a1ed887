#include "filters/pannotate/asm/listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "filters/pannotate/asm/functions.h"
#include "filters/pannotate/asm/layout.h"
#include "lib/base/diag.h"
#include "lib/base/human.h"
#include "lib/base/utf8.h"
#include "lib/io/terminal.h"
#include "lib/names/label.h"
#include "lib/symbols/elf_symbols.h"
#include "lib/tool/view.h"

#define SHARE_COLUMNS 8
#define NAME_COLUMNS 60
#define OFFSETS_MAX 10
/* Deeper inlined calls are indented no further. */
#define INDENT_MAX 8

/* What the listing needs of a binary beyond its functions. Zeroed until it is needed. */
struct debug_info {
	struct symbolizer *symbolizer;
	struct symtab objects;
};

struct writer {
	const struct listing_options *listing;
	const struct samples *samples;
	struct functions functions;
	struct debug_info *infos; /* for each module */
	struct strtab files;
	VEC(struct source) sources; /* for each file */
	struct source_gaps gaps;
	struct terminal terminal;
	size_t amount_columns;
	struct buf cell;
	struct buf *text;

	/* Of the function at hand. */
	const struct function *function;
	struct code_layout layout;
	int address_columns;
	VEC(struct source_frame) position; /* the last instruction's, outermost first */
	size_t shown_depth;                /* how many of those stand in the listing */
};

static struct str amount_of(struct writer *writer, uint64_t weight)
{
	writer->cell.len = 0;
	units_add_cell(&writer->cell, &writer->samples->overview.units, weight_of(weight));
	return buf_str(&writer->cell);
}

static void add_margin(struct writer *writer, uint64_t weight)
{
	double share = overview_share(&writer->samples->overview, weight_of(weight));
	double part = (double)weight / (double)writer->function->weight;
	const char *style = terminal_style_of_share(part);
	struct buf *text = writer->text;

	if (!weight) {
		buf_printf(text, "%*s  ", (int)writer->amount_columns + 2 * SHARE_COLUMNS, "");
		return;
	}
	terminal_start_style(&writer->terminal, text, style);
	terminal_add_right_aligned(text, amount_of(writer, weight), writer->amount_columns);
	writer->cell.len = 0;
	units_add_share(&writer->cell, share);
	terminal_add_right_aligned(text, buf_str(&writer->cell), SHARE_COLUMNS);
	buf_printf(text, "%*.2f%%", SHARE_COLUMNS - 1, 100 * part);
	terminal_end_style(&writer->terminal, text, style);
	buf_add(text, STR("  "));
}

/* The loops' lines, for the row itself or for text that stands above it. */
static void add_lanes(struct writer *writer, const struct row *row, bool is_above)
{
	static const char *const own[] = { " ", "\u250c", "\u2502", "\u2514" };
	static const char *const above[] = { " ", " ", "\u2502", "\u2502" };

	for (unsigned lane = writer->layout.lane_count; lane--;)
		buf_add(writer->text, str_from((is_above ? above : own)[row->lanes[lane]]));
	buf_add(writer->text, !is_above && row->is_target ? STR("\u2192 ") : STR("  "));
}

static void add_name(struct writer *writer, struct str symbol)
{
	label_add_name(writer->text, functions_demangle(&writer->functions, symbol), NAME_COLUMNS);
}

static struct str code_of_line(struct writer *writer, const struct source_frame *frame)
{
	writer->cell.len = 0;
	source_frame_add_path(&writer->cell, frame);

	uint32_t id = strtab_intern(&writer->files, buf_str(&writer->cell));
	if (id == writer->sources.count) {
		vec_extend(&writer->sources, (size_t)id + 1);
		source_init(&vec_last(&writer->sources), buf_str(&writer->cell),
			    &writer->listing->search);
		source_gaps_count(&writer->gaps, &vec_last(&writer->sources));
	}

	const struct source *source = &writer->sources.items[id];
	return frame->line <= source->lines.count ? str_trim(source->lines.items[frame->line - 1])
						  : STR("");
}

static void add_source_line(struct writer *writer, const struct row *row,
			    const struct source_frame *frame, size_t depth)
{
	struct buf *text = writer->text;

	add_margin(writer, 0);
	add_lanes(writer, row, true);
	terminal_start_style(&writer->terminal, text, STYLE_CYAN);
	if (depth) {
		buf_printf(text, "%*sinlined ", 2 * (int)(depth < INDENT_MAX ? depth : INDENT_MAX),
			   "");
		add_name(writer, frame->name);
		buf_add(text, frame->line ? STR(", ") : STR(""));
	}
	if (frame->line) {
		struct str code = code_of_line(writer, frame);

		utf8_add_printable(text, str_basename(str_from(frame->file)));
		buf_printf(text, ":%u%s", frame->line, code.len ? "  " : "");
		source_add_code(text, code);
	}
	terminal_end_style(&writer->terminal, text, STYLE_CYAN);
	buf_add_char(text, '\n');
}

static bool is_same_place(const struct source_frame *a, const struct source_frame *b)
{
	return a->line == b->line && (!a->line || strcmp(a->file, b->file) == 0) &&
	       str_equal(a->name, b->name);
}

/*
 * Adds the instruction's line, if it is a new one. Above a sampled instruction go the inlined calls
 * that lead to it too, from the first that has not been shown.
 */
static void add_position(struct writer *writer, const struct row *row,
			 const struct instruction *instruction)
{
	const struct source_frames *found = symbolizer_lookup(
		writer->infos[writer->function->module].symbolizer, instruction->address);
	size_t count = found->frames.count, same = 0;

	while (same < count && same < writer->position.count &&
	       is_same_place(&writer->position.items[same], &found->frames.items[count - 1 - same]))
		same++;

	bool is_new = same < count || count < writer->position.count;
	size_t *shown = &writer->shown_depth;
	*shown = MIN(*shown, MIN(same, count - is_new));
	writer->position.count = 0;
	for (size_t depth = 0; depth < count; depth++) {
		const struct source_frame *frame = &found->frames.items[count - 1 - depth];

		vec_push(&writer->position, *frame);
		if (instruction->weight ? depth < *shown : !is_new || depth + 1 < count)
			continue;
		*shown += depth == *shown;
		if (depth || frame->line)
			add_source_line(writer, row, frame, depth);
	}
}

static void add_target(struct writer *writer, const struct instruction *instruction)
{
	const struct function *function = writer->function;
	uint64_t target = instruction->target;
	struct symbol_match symbol;

	if (instruction->reference == REFERS_BY_JUMP && target >= function->code.start &&
	    target < function->code.end) {
		buf_add(writer->text,
			target > instruction->address ? STR(" \u2193") : STR(" \u2191"));
	} else if (symtab_lookup(&writer->infos[function->module].objects, target, &symbol) ||
		   symbolizer_find_function(writer->infos[function->module].symbolizer, target,
					    &symbol)) {
		buf_add(writer->text, STR(" <"));
		add_name(writer, symbol.name);
		if (target != symbol.start)
			buf_printf(writer->text, "+0x%" PRIx64, target - symbol.start);
		buf_add_char(writer->text, '>');
	}
}

static void add_instruction(struct writer *writer, const struct row *row,
			    const struct instruction *instruction)
{
	add_position(writer, row, instruction);
	add_margin(writer, instruction->weight);
	add_lanes(writer, row, false);
	buf_printf(writer->text, "%*" PRIx64 "  ", writer->address_columns, instruction->address);
	utf8_add_printable(writer->text, instruction->text);
	if (instruction->reference)
		add_target(writer, instruction);
	buf_add_char(writer->text, '\n');
}

static void add_code(struct writer *writer, const struct code *code)
{
	writer->layout = layout_code(code, writer->listing->context);
	writer->address_columns = 4 + snprintf(NULL, 0, "%" PRIx64, code->end);
	writer->position.count = 0;

	const struct row *rows = writer->layout.rows;
	for (size_t i = 0; i < code->list.count;) {
		size_t first = i;

		if (rows[i].is_shown) {
			add_instruction(writer, &rows[i], &code->list.items[i]);
			i++;
			continue;
		}
		while (i < code->list.count && !rows[i].is_shown)
			i++;
		add_margin(writer, 0);
		add_lanes(writer, &rows[first], true);
		buf_printf(writer->text, "%*s  ", writer->address_columns, "...");
		human_count(writer->text, i - first);
		buf_add(writer->text, STR(" instructions with no samples\n"));
		writer->position.count = 0;
	}
	free(writer->layout.rows);
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1)
				      : (a->address > b->address) - (a->address < b->address);
}

/* With no code to show, the hottest places still help whoever can disassemble it in another way. */
static void add_places(struct writer *writer, struct function *function)
{
	uint64_t rest = function->weight;

	add_margin(writer, 0);
	buf_printf(writer->text, "(no instructions: %s)\n", function->why_not);
	vec_sort(&function->hits, compare_hits);
	for (size_t i = 0; i < function->hits.count && i < OFFSETS_MAX; i++) {
		const struct hit *hit = &function->hits.items[i];

		add_margin(writer, hit->weight);
		buf_printf(writer->text, "      %s%" PRIx64 "\n",
			   function->has_offsets ? "+0x" : "", hit->address);
		rest -= hit->weight;
	}
	if (rest) {
		add_margin(writer, rest);
		buf_add(writer->text, STR("      other addresses\n"));
	}
}

static void add_function(struct writer *writer, struct function *function)
{
	struct str path = writer->samples->modules.items[function->module].path;
	struct buf *text = writer->text;

	writer->function = function;
	buf_add_char(text, '\n');
	add_margin(writer, function->weight);
	terminal_start_style(&writer->terminal, text, STYLE_BOLD);
	label_add_name(text, function->name, writer->terminal.columns);
	terminal_end_style(&writer->terminal, text, STYLE_BOLD);
	if (path.len) {
		buf_add(text, STR("  ("));
		utf8_add_printable(text, str_basename(path));
		buf_add_char(text, ')');
	}
	buf_add_char(text, '\n');
	if (function->why_not)
		add_places(writer, function);
	else
		add_code(writer, &function->code);
}

static void add_heading(struct writer *writer)
{
	const struct overview *overview = &writer->samples->overview;
	const char *command = meta_text(&overview->meta, "command");
	struct buf summary = { 0 }, notes = { 0 };

	overview_add_summary(&summary, overview);
	overview_add_ending(&notes, &overview->meta);
	vec_foreach (function, &writer->functions.list) {
		if (!function->why_not &&
		    writer->functions.files[function->module].state == BINARY_PLAUSIBLE) {
			buf_add(&notes,
				STR("the input has no build ids, so a rebuild that moved no function could go unnoticed; prec -i gives them\n"));
			break;
		}
	}
	view_join_heading(writer->text, str_from(command ? command : ""), buf_str(&summary),
			  buf_str(&notes));
	buf_printf(writer->text, "\n%*s%*s%*s\n", (int)writer->amount_columns, "Self",
		   SHARE_COLUMNS, "Self%", SHARE_COLUMNS, "Func%");
	buf_deinit(&summary);
	buf_deinit(&notes);
}

static void widen_amounts(struct writer *writer, uint64_t weight)
{
	size_t columns = terminal_narrow_columns(amount_of(writer, weight));

	if (columns > writer->amount_columns)
		writer->amount_columns = columns;
}

/* For all the binaries at once, since large DWARF is decompressed on other threads. */
static void open_debug_info(struct writer *writer, const struct symbolizer_options *options)
{
	vec_foreach (function, &writer->functions.list) {
		const struct binary_file *file = &writer->functions.files[function->module];
		struct debug_info *info = &writer->infos[function->module];

		if (function->why_not || info->symbolizer)
			continue;
		info->symbolizer = symbolizer_create(file->elf, file->path, options);
		elf_symbols_add_objects(&info->objects, file->elf);
	}
}

static void warn_of_binaries(struct writer *writer)
{
	for (uint32_t module = 0; module < writer->samples->modules.count; module++) {
		const struct binary_file *file = &writer->functions.files[module];
		const struct symbolizer *symbolizer = writer->infos[module].symbolizer;
		bool is_listed = false;

		vec_foreach (function, &writer->functions.list)
			is_listed |= function->module == module;
		if (is_listed && (file->state == BINARY_MISSING || file->state == BINARY_REFUSED))
			diag_warn("%s", file->problem.text);
		if (symbolizer && symbolizer_dwarf_problem(symbolizer))
			diag_warn("%s: %s", file->path, symbolizer_dwarf_problem(symbolizer));
	}
}

static int write_functions(struct writer *writer, const struct asm_options *options,
			   struct output *out, struct error *err)
{
	struct functions *functions = &writer->functions;

	if (functions_disassemble(functions, options->objdump, err) < 0)
		return -1;
	if (functions->list.count &&
	    functions->files[functions->list.items->module].state == BINARY_REFUSED)
		return error_set(err, "%s",
				 functions->files[functions->list.items->module].problem.text);
	if (!functions->list.count)
		diag_warn(
			"--function matches no function that has samples of its own; leave it out to see the hottest");
	open_debug_info(writer, &options->symbols);
	vec_foreach (function, &functions->list) {
		widen_amounts(writer, function->weight);
		vec_foreach (hit, &function->hits)
			widen_amounts(writer, hit->weight);
	}
	add_heading(writer);
	vec_foreach (function, &functions->list) {
		add_function(writer, function);
		output_drain(out);
	}
	if (functions->has_more)
		buf_add(writer->text, STR("\nMore functions have samples; --top N lists them.\n"));
	warn_of_binaries(writer);
	source_gaps_warn(&writer->gaps);
	return 0;
}

static void writer_deinit(struct writer *writer)
{
	for (size_t i = 0; i < writer->samples->modules.count; i++) {
		symbolizer_destroy(writer->infos[i].symbolizer);
		symtab_deinit(&writer->infos[i].objects);
	}
	free(writer->infos);
	functions_deinit(&writer->functions);
	vec_foreach (source, &writer->sources)
		source_deinit(source);
	vec_deinit(&writer->sources);
	vec_deinit(&writer->position);
	strtab_deinit(&writer->files);
	buf_deinit(&writer->cell);
}

int asm_listing_write(char *const *paths, const struct listing_options *listing,
		      const struct asm_options *options, struct output *out, struct error *err)
{
	struct samples samples;
	int status = samples_read(&samples, paths, &options->fold, err);

	if (status == 0) {
		struct writer writer = { .listing = listing,
					 .samples = &samples,
					 .infos = xcalloc(samples.modules.count,
							  sizeof(*writer.infos)),
					 .terminal = terminal_at(out->fd),
					 .amount_columns = strlen("Self"),
					 .text = &out->buf };

		functions_init(&writer.functions, &samples, &listing->functions, listing->top,
			       &options->symbols.debug_search);
		status = write_functions(&writer, options, out, err);
		writer_deinit(&writer);
	}
	samples_deinit(&samples);
	return status;
}
