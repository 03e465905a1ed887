/*
 * The callgrind format: each function's own cost by line, and the cost of each call that it makes.
 * Readers take a function's inclusive cost to be the sum of the calls to it. So a call to a
 * function that is on the stack already costs nothing, which counts recursion once.
 */
#include <inttypes.h>

#include "filters/pexport/callgrind_files.h"
#include "filters/pexport/export.h"
#include "lib/base/radix_sort.h"
#include "lib/cli/tool.h"

#define ROOT_NAME "(root)"

/* Objects or files, each spelt out once and then known by its number. */
struct spellings {
	struct strtab texts;
	VEC(bool) written;
};

struct function {
	uint32_t object, file, name;
};

struct function_state {
	struct function function;
	uint32_t depth; /* how often it is on the stack */
	bool is_root, is_called, is_written;
};

/* A distinct frame: a line of a function. */
struct site {
	uint32_t function, line;
};

/* A site's own cost, or that of its calls to a function. */
struct cost {
	uint32_t function, site;
	uint32_t callee_plus_one;
	uint64_t weight;
};

struct writer {
	struct output *out;
	struct spellings objects, files;
	struct callgrind_files file_names;
	struct strtab names;
	struct strtab functions; /* of struct function */
	struct function_state *states;
	struct site *sites; /* for each of the outline's names, and then one for the root */
	VEC(uint32_t) path; /* of sites, from the root's */
	VEC(struct cost) costs;
};

static uint32_t spelling_id(struct strtab *texts, struct str text)
{
	text = str_trim(text);
	return strtab_intern(texts, text.len ? text : STR(CALLGRIND_UNKNOWN));
}

static void spellings_deinit(struct spellings *spellings)
{
	strtab_deinit(&spellings->texts);
	vec_deinit(&spellings->written);
}

static struct site site_of(struct writer *writer, struct str text)
{
	struct export_frame frame = export_split(text);
	struct str file = callgrind_file_of(&writer->file_names, &frame);
	struct function function = { spelling_id(&writer->objects.texts, frame.module),
				     spelling_id(&writer->files.texts, file),
				     spelling_id(&writer->names, frame.name) };
	struct str key = { (const char *)&function, sizeof(function) };
	uint32_t id = strtab_intern(&writer->functions, key);

	writer->states[id].function = function;
	return (struct site){ id, (uint32_t)frame.line };
}

static void add_cost(struct writer *writer, uint32_t site, uint32_t callee_plus_one,
		     uint64_t weight)
{
	vec_push(&writer->costs,
		 (struct cost){ writer->sites[site].function, site, callee_plus_one, weight });
}

static void enter(void *context, uint32_t site)
{
	struct writer *writer = context;
	struct function_state *state = &writer->states[writer->sites[site].function];

	state->depth++;
	state->is_root |= writer->path.count == 1;
	state->is_called |= writer->path.count > 1;
	vec_push(&writer->path, site);
}

static void leave(void *context, uint32_t site, struct weight self, struct weight total)
{
	struct writer *writer = context;
	uint32_t function = writer->sites[site].function;
	bool is_outermost = --writer->states[function].depth == 0;

	writer->path.count--;
	if (self.whole)
		add_cost(writer, site, 0, self.whole);
	add_cost(writer, vec_last(&writer->path), function + 1, is_outermost ? total.whole : 0);
}

/* The stacks that start in a function which is also called count only if something calls it. */
static bool needs_root(const struct writer *writer)
{
	for (uint32_t i = 0; i < strtab_count(&writer->functions); i++) {
		if (writer->states[i].is_root && writer->states[i].is_called)
			return true;
	}
	return false;
}

static void write_numbered(struct buf *buf, struct str key, uint32_t id, struct str text,
			   bool *is_written)
{
	buf_add(buf, key);
	buf_add_char(buf, '(');
	buf_add_u64(buf, id + 1);
	buf_add_char(buf, ')');
	if (!*is_written) {
		buf_add_char(buf, ' ');
		buf_add(buf, text);
		*is_written = true;
	}
	buf_add_char(buf, '\n');
}

static void write_spelling(struct buf *buf, struct str key, struct spellings *spellings,
			   uint32_t id)
{
	vec_extend(&spellings->written, id + 1);
	write_numbered(buf, key, id, strtab_get(&spellings->texts, id),
		       &spellings->written.items[id]);
}

/* To KCachegrind a number stands for the function, so those of one name cannot share it. */
static void write_name(struct writer *writer, struct str key, uint32_t id)
{
	write_numbered(&writer->out->buf, key, id,
		       strtab_get(&writer->names, writer->states[id].function.name),
		       &writer->states[id].is_written);
}

static void write_function(struct writer *writer, uint32_t id)
{
	struct function function = writer->states[id].function;
	struct buf *buf = &writer->out->buf;

	write_spelling(buf, STR("\nob="), &writer->objects, function.object);
	write_spelling(buf, STR("fl="), &writer->files, function.file);
	write_name(writer, STR("fn="), id);
}

/*
 * A callee is in its caller's file unless told otherwise. callgrind_annotate takes the current
 * directory off "fl" but not off "cfi", and would list the callee under both paths, each with a
 * part of its calls. It heeds the last "cfn", so that is repeated under "fl". Others keep the
 * "cfi".
 */
static void write_callee(struct writer *writer, uint32_t id, uint32_t caller_file)
{
	struct function callee = writer->states[id].function;
	struct buf *buf = &writer->out->buf;

	write_spelling(buf, STR("cob="), &writer->objects, callee.object);
	if (callee.file != caller_file)
		write_spelling(buf, STR("cfi="), &writer->files, callee.file);
	write_name(writer, STR("cfn="), id);
	if (callee.file == caller_file ||
	    !str_starts_with(strtab_get(&writer->files.texts, callee.file), STR("/")))
		return;
	write_spelling(buf, STR("fl="), &writer->files, callee.file);
	write_name(writer, STR("cfn="), id);
	write_spelling(buf, STR("fl="), &writer->files, caller_file);
}

/* Leaves one cost for each site and callee, with those of a function together. */
static void merge_costs(struct writer *writer)
{
	size_t count = 0;

	radix_sort(&writer->costs, callee_plus_one);
	radix_sort(&writer->costs, site);
	radix_sort(&writer->costs, function);
	vec_foreach (cost, &writer->costs) {
		struct cost *last = count ? &writer->costs.items[count - 1] : NULL;

		if (last && last->site == cost->site &&
		    last->callee_plus_one == cost->callee_plus_one)
			last->weight += cost->weight;
		else
			writer->costs.items[count++] = *cost;
	}
	writer->costs.count = count;
}

static void write_cost_line(struct writer *writer, uint32_t site, uint64_t weight)
{
	buf_add_u64(&writer->out->buf, writer->sites[site].line);
	buf_add_char(&writer->out->buf, ' ');
	buf_add_u64(&writer->out->buf, weight);
	output_write(writer->out, STR("\n"));
}

static void write_costs(struct writer *writer, uint32_t root_site)
{
	struct buf *buf = &writer->out->buf;
	bool has_root = needs_root(writer);
	uint32_t current = UINT32_MAX;

	merge_costs(writer);
	vec_foreach (cost, &writer->costs) {
		if (cost->site == root_site && !has_root)
			continue;
		if (cost->function != current)
			write_function(writer, cost->function);
		current = cost->function;
		if (cost->callee_plus_one) {
			/* callgrind_annotate shows a line and its calls only if it has a cost of
			 * its own. */
			if (writer->sites[cost->site].line &&
			    (cost == writer->costs.items || cost[-1].site != cost->site))
				write_cost_line(writer, cost->site, 0);
			write_callee(writer, cost->callee_plus_one - 1,
				     writer->states[cost->function].function.file);
			/* With 0 calls, readers take the next line for the caller's own cost. */
			buf_add(buf, STR("calls=1 0\n"));
		}
		write_cost_line(writer, cost->site, cost->weight);
	}
}

static void add_header_line(struct buf *buf, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	buf_add(buf, str_from(key));
	buf_add_replacing(buf, str_from(text), '\n', ' ');
	buf_add_char(buf, '\n');
}

/* The unit is the event's name, because that is what readers put beside each number. */
static void write_header(const struct exporter *exporter)
{
	const struct meta *meta = &exporter->profile->meta;
	struct buf *buf = &exporter->out->buf;
	struct str unit = str_from(export_unit(exporter));
	char *ending = export_ending(exporter);

	buf_add(buf, STR("# callgrind format\nversion: 1\ncreator: pexport " PFLAME_VERSION "\n"));
	add_header_line(buf, "cmd: ", meta_text(meta, "command"));
	add_header_line(buf, "desc: Event: ", meta_text(meta, "event"));
	add_header_line(buf, "desc: Note: ", ending);
	free(ending);
	buf_add(buf,
		STR("desc: Calls: not counted, so each is given as 1\npositions: line\nevents: "));
	buf_add(buf, str_all(unit, is_alpha) ? unit : STR("events"));
	if (exporter->scale > 1)
		buf_printf(buf, "X%" PRIu64, exporter->scale);
	buf_printf(buf, "\nsummary: %" PRIu64 "\n", exporter->total.whole);
}

static void write_callgrind(const struct exporter *exporter)
{
	uint32_t root_site = (uint32_t)exporter->outline.names.count;
	struct writer writer = {
		.out = exporter->out,
		.states = xcalloc(root_site + 1, sizeof(*writer.states)),
		.sites = xcalloc(root_site + 1, sizeof(*writer.sites)),
	};

	callgrind_files_init(&writer.file_names, &exporter->outline);
	for (uint32_t i = 0; i < root_site; i++)
		writer.sites[i] = site_of(&writer, exporter->outline.names.items[i]);
	writer.sites[root_site] = site_of(&writer, STR(ROOT_NAME));
	vec_push(&writer.path, root_site);
	export_walk(exporter, &(struct export_visitor){ enter, leave }, &writer);
	write_header(exporter);
	write_costs(&writer, root_site);
	buf_printf(&exporter->out->buf, "\ntotals: %" PRIu64 "\n", exporter->total.whole);
	spellings_deinit(&writer.objects);
	spellings_deinit(&writer.files);
	callgrind_files_deinit(&writer.file_names);
	strtab_deinit(&writer.names);
	strtab_deinit(&writer.functions);
	free(writer.states);
	free(writer.sites);
	vec_deinit(&writer.path);
	vec_deinit(&writer.costs);
}

const struct export_format export_callgrind = {
	.name = "callgrind",
	.whole_total_max = UINT64_MAX,
	.write = write_callgrind,
};
