#include "collapse/opreport/report.h"

struct report_function {
	struct str module, name, position;
	bool has_entry;
};

void report_deinit(struct report *report)
{
	arc_groups_deinit(&report->groups);
	strtab_deinit(&report->events);
	strtab_deinit(&report->keys);
	strtab_deinit(&report->texts);
	vec_deinit(&report->functions);
	vec_deinit(&report->callee_rows);
	frame_store_deinit(&report->frames);
}

static struct str keep(struct report *report, struct str text)
{
	return strtab_get(&report->texts, strtab_intern(&report->texts, text));
}

struct str report_add_event(struct report *report, struct str name, struct str unit_mask)
{
	struct buf text = { 0 };

	/* Under another unit mask, the same name counts something else. */
	buf_add(&text, name);
	if (unit_mask.len && strtab_find(&report->events, name) != STRTAB_NONE) {
		buf_add_char(&text, ':');
		buf_add(&text, unit_mask);
	}

	uint32_t event = strtab_intern(&report->events, buf_str(&text));
	buf_deinit(&text);
	return strtab_get(&report->events, event);
}

/* Gives the module the name that perf would, so that --kernel and unnamed frames work alike. */
static struct str module_of(struct str image)
{
	if (str_equal(image, STR("kallsyms")) || str_equal(image, STR("/proc/kallsyms")))
		return STR("[kernel.kallsyms]");
	return str_equal(image, STR("anon")) ? STR("//anon") : image;
}

/* An image with no symbols, or a region of memory, stands in the symbol's place. */
static struct report_symbol tidy_symbol(struct report_symbol symbol)
{
	struct str name = symbol.name;

	if (str_starts_with(name, STR("/")) || str_find(name, STR(" (tgid:"))) {
		symbol.image = name;
		symbol.name = STR("");
	} else if (str_equal(name, STR("(no symbols)"))) {
		symbol.name = STR("");
	}

	const char *region = str_find(symbol.image, STR(" (tgid:"));
	if (region) {
		symbol.tag = str_between(region, str_end(symbol.image));
		symbol.image = str_between(symbol.image.ptr, region);
	}
	return symbol;
}

uint32_t report_symbol(struct report *report, struct report_symbol symbol)
{
	symbol = tidy_symbol(symbol);

	/* One region has two labels: the vDSO is "[vdso]" with its count, and "anon" in arcs. */
	bool is_region = str_starts_with(symbol.tag, STR(" (tgid:"));
	const uint32_t key[] = {
		strtab_intern(&report->texts, is_region ? STR("") : symbol.image),
		strtab_intern(&report->texts, symbol.name),
		strtab_intern(&report->texts, symbol.position),
		strtab_intern(&report->texts, symbol.tag),
	};
	uint32_t id = strtab_intern(&report->keys, (struct str){ (const char *)key, sizeof(key) });
	bool is_new = id == report->functions.count;

	if (is_new)
		vec_push(&report->functions, (struct report_function){
						     .name = strtab_get(&report->texts, key[1]),
						     .position = strtab_get(&report->texts, key[2]),
					     });
	if (is_new || (is_region && !str_equal(symbol.image, STR("anon"))))
		report->functions.items[id].module = keep(report, module_of(symbol.image));
	return id;
}

void report_add_row(struct report *report, struct report_row row)
{
	report->functions.items[row.symbol].has_entry = true;
	if (!row.count)
		return;
	if (row.kind == ROW_SELF)
		arc_groups_add_self(&report->groups, row.group, row.symbol, row.count);
	else if (row.kind == ROW_CALLER)
		arc_groups_add_arc(&report->groups, row.group, row.other, row.symbol, row.count);
	else
		vec_push(&report->callee_rows, row);
}

/* An arc is listed at both of its ends, unless --threshold left the callee's entry out. */
static void add_unlisted_arcs(struct report *report)
{
	vec_foreach (row, &report->callee_rows) {
		if (!report->functions.items[row->other].has_entry)
			arc_groups_add_arc(&report->groups, row->group, row->symbol, row->other,
					   row->count);
	}
}

static void name_functions(struct report *report)
{
	vec_foreach (function, &report->functions) {
		struct raw_frame raw = { .symbol = function->name, .module = function->module };

		import_frame_at(report->sink, &raw, function->position, &report->frames.frames);
		frame_store_end_entry(&report->frames);
	}
}

static int name_stack(void *context, const struct arc_stack *stack, struct error *err)
{
	struct report *report = context;

	for (size_t i = stack->depth; i--;) {
		if (import_entry(report->sink, &report->frames, stack->functions[i], err) < 0)
			return -1;
	}
	mark_stack(report->sink, stack->depth > 1, stack->truncated);
	return 0;
}

int report_flush(struct report *report, struct error *err)
{
	struct str first_event =
		strtab_count(&report->events) ? strtab_get(&report->events, 0) : STR("");

	add_unlisted_arcs(report);
	name_functions(report);
	/* The sink keeps the first event that it meets. */
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t group = 0; group < arc_groups_count(&report->groups); group++) {
			struct str event = arc_groups_sample(&report->groups, group)->event;

			if (str_equal(event, first_event) == (pass == 0) &&
			    arc_groups_flush(&report->groups, group, report->sink, name_stack,
					     report, err) < 0)
				return -1;
		}
	}
	return 0;
}

bool report_is_message(struct str line)
{
	static const char *const starts[] = { "Using /", "warning:", "WARNING", "Overflow stats",
					      "#" };

	for (size_t i = 0; i < ARRAY_LEN(starts); i++) {
		if (str_starts_with(line, str_from(starts[i])))
			return true;
	}
	return str_ends_with(line, STR(" for samples directory."));
}
