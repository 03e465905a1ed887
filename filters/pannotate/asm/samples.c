#include "filters/pannotate/asm/samples.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/fold/perf_frames.h"
#include "lib/fold/summary.h"
#include "lib/input/detect.h"
#include "lib/names/frame.h"
#include "lib/perf_script/script.h"
#include "lib/symbols/build_line.h"

struct frame_line {
	struct raw_frame raw;
	struct site site; /* with no weight, and nothing inlined */
	uint32_t module;
};

struct reading {
	struct samples *samples;
	struct script_observer observer;
	VEC(struct frame_line) lines; /* by id */
	struct intmap site_at;        /* by the ids of the innermost line and of its holder's */
	struct buf text;
};

static uint32_t module_id(struct samples *samples, struct str path)
{
	uint32_t id = strtab_intern(&samples->paths, path);

	if (id == samples->modules.count)
		vec_push(&samples->modules,
			 (struct module){ .path = strtab_get(&samples->paths, id) });
	return id;
}

static struct str keep(struct samples *samples, struct str text)
{
	return strtab_get(&samples->texts, strtab_intern(&samples->texts, text));
}

/* A number in hex, with or without 0x, that follows the prefix. */
static bool take_number(struct str *text, struct str prefix, uint64_t *ret)
{
	if (!str_cut_prefix(text, prefix))
		return false;
	str_cut_prefix(text, STR("0x"));
	return str_hex_to_u64(str_take_while(text, is_hex), ret);
}

/* The "+0x1c" that follows a part of the line. */
static bool offset_after(struct str part, struct str line, uint64_t *ret)
{
	struct str rest = part.len ? str_between(str_end(part), str_end(line)) : STR("");

	return take_number(&rest, STR("+"), ret);
}

static void parse_new_lines(struct reading *reading)
{
	const struct strtab *texts = &reading->observer.frame_lines;

	while (reading->lines.count < strtab_count(texts)) {
		struct str text = strtab_get(texts, (uint32_t)reading->lines.count);
		struct frame_line line = { frame_parse(text, true),
					   .site.is_in_chain = is_blank(*text.ptr) };
		struct printed_frame *frame = &line.site.frame;
		struct str address = line.raw.address, path = line.raw.module;

		take_number(&address, STR(""), &frame->address);
		frame->symbol =
			str_equal(line.raw.symbol, STR(UNKNOWN_NAME)) ? STR("") : line.raw.symbol;
		frame->has_offset = offset_after(frame->symbol, text, &frame->offset);
		line.site.has_file_offset = offset_after(path, text, &line.site.file_offset);
		line.module = module_id(reading->samples, path);
		reading->samples->modules.items[line.module].has_frames = true;
		vec_push(&reading->lines, line);
	}
}

static struct site make_site(struct reading *reading, const struct frame *leaf,
			     const struct frame *holder)
{
	struct site site = reading->lines.items[holder->site].site;

	reading->text.len = 0;
	for (; leaf < holder; leaf++) {
		buf_add(&reading->text, reading->lines.items[leaf->site].raw.symbol);
		buf_add_char(&reading->text, '\n');
	}
	site.inlined = keep(reading->samples, buf_str(&reading->text));
	site.frame.symbol = keep(reading->samples, site.frame.symbol);
	return site;
}

/* Inlined frames have the address of the one that holds them. */
static bool is_held_by_next(const struct reading *reading, const struct frame *frame)
{
	const struct frame_line *lines = reading->lines.items;

	return (frame->flags & FRAME_INLINED) && !(frame[1].flags & FRAME_MARKER) &&
	       lines[frame->site].site.frame.address == lines[frame[1].site].site.frame.address;
}

static void see_sample(void *context, const struct sink *sink, int32_t tid)
{
	struct reading *reading = context;
	const struct frame *frames = sink->frames.items;
	size_t leaf = 0;

	while (leaf < sink->frames.count && (frames[leaf].flags & FRAME_MARKER))
		leaf++;
	if (leaf == sink->frames.count)
		return;
	parse_new_lines(reading);

	size_t holder = leaf;
	while (holder + 1 < sink->frames.count && is_held_by_next(reading, &frames[holder]))
		holder++;

	struct module *module =
		&reading->samples->modules.items[reading->lines.items[frames[holder].site].module];
	uint64_t key = (uint64_t)frames[leaf].site << 32 | frames[holder].site;
	if (intmap_get(&reading->site_at, key) == INTMAP_NONE) {
		intmap_put(&reading->site_at, key, (uint32_t)module->sites.count);
		vec_push(&module->sites, make_site(reading, &frames[leaf], &frames[holder]));
		vec_last(&module->sites).tid = tid;
	}
	/* If this overflows, so does the sink's total. */
	module->sites.items[intmap_get(&reading->site_at, key)].weight +=
		sink->open.sum.weight.whole;
}

static void note_build(struct samples *samples, struct str path, struct str build)
{
	uint32_t id = module_id(samples, path);
	struct module *module = &samples->modules.items[id];

	if (str_equal(build, STR(BUILD_UNREAD))) {
		module->was_unread = true;
		return;
	}
	module->has_several_builds |= module->build.len && !str_equal(module->build, build);
	module->build = keep(samples, build);
}

static void note_written(struct samples *samples, uint64_t time_ns)
{
	if (!samples->written_ns || time_ns < samples->written_ns)
		samples->written_ns = time_ns;
}

/* "PID/TID: [0x5000(0x1000) @ 0x1000 <BUILD ID>]: r-xp PATH". Only --buildid-mmap gives the id. */
static void read_mapping(struct reading *reading, struct str text)
{
	struct samples *samples = reading->samples;
	struct build_id id = { 0 };
	struct mapping mapping;
	uint64_t byte;

	str_split(&text, '[');
	if (!take_number(&text, STR(""), &mapping.start) ||
	    !take_number(&text, STR("("), &mapping.len) ||
	    !take_number(&text, STR(") @ "), &mapping.file_offset))
		return;

	struct str file = str_split(&text, ']');
	str_take_word(&text);
	if (!str_find_char(str_take_word(&text), 'x'))
		return;

	uint32_t module = module_id(samples, text);
	vec_push(&samples->modules.items[module].mappings, mapping);
	if (!str_cut_prefix(&file, STR(" <")))
		return;
	for (;
	     file.len > 2 && id.len < sizeof(id.bytes) && str_hex_to_u64(str_take(file, 2), &byte);
	     file = str_skip(file, 2))
		id.bytes[id.len++] = (uint8_t)byte;
	reading->text.len = 0;
	build_add_id(&reading->text, &id);
	if (id.len)
		note_build(samples, text, buf_str(&reading->text));
}

/* When perf.data was last written, in local time and cut to whole seconds. */
static void read_capture_time(struct samples *samples, struct str text)
{
	struct tm fields = { .tm_isdst = -1 };
	char *copy = str_dup(text);
	time_t time = strptime(copy, " : %a %b %d %T %Y", &fields) ? mktime(&fields) : 0;

	if (time > 0)
		note_written(samples, ((uint64_t)time + 1) * NS_PER_S);
	free(copy);
}

static void see_remark(void *context, struct str line)
{
	struct reading *reading = context;
	const char *record = str_find(line, STR("PERF_RECORD_MMAP"));

	line = str_trim_left(line);
	if (str_cut_prefix(&line, STR(BUILD_LINE_START))) {
		struct str build = str_take_word(&line);

		if (str_cut_prefix(&line, STR("(")) && str_cut_suffix(&line, STR(")")))
			note_build(reading->samples, line, build);
	} else if (str_cut_prefix(&line, STR("# captured on"))) {
		read_capture_time(reading->samples, line);
	} else if (record) {
		read_mapping(reading, str_between(record, str_end(line)));
	}
}

static int refuse(const struct input *in, enum content content, struct error *err)
{
	if (content == CONTENT_FOLDED)
		return error_set(
			err,
			"%s: folded stacks have no addresses; leave out pcollapse, as in prec PROGRAM | pannotate --asm",
			in->name);
	if (content == CONTENT_PERF_DATA || content == CONTENT_RAW_PROFILE)
		return error_set(
			err, "%s: this is a binary recording; run prec -i FILE | pannotate --asm",
			in->name);
	return error_set(
		err,
		"%s: --asm needs the output of prec or perf script, and this is something else",
		in->name);
}

static int read_input(struct reading *reading, struct input *in, struct sink *sink,
		      struct error *err)
{
	uint64_t seen = sink->selection.seen;
	struct str head;

	if (input_peek(in, &head, err) < 0)
		return -1;

	enum content content = detect_content(head);
	if (!perf_script_may_be(content))
		return refuse(in, content, err);

	bool is_from_prec = str_find(head, STR("# pflame {"));
	if (seen && is_from_prec != reading->samples->is_from_prec)
		return error_set(
			err,
			"%s: prec and perf script print different kinds of address; give the files of only one",
			in->name);
	reading->samples->is_from_prec = is_from_prec;
	sink_start_input(sink, (struct sample_clock){ 0 });

	int status = perf_script_read(in, sink, &reading->observer, err);
	if (status == PERF_SCRIPT_MISTAKEN ||
	    (sink->selection.seen == seen && input_first_reject(in)))
		return refuse(in, content, err);
	input_warn_of_rejects(in);
	return status;
}

static int read_path(struct reading *reading, const char *path, struct sink *sink,
		     struct error *err)
{
	struct input in;
	struct stat st;
	int status = input_open(&in, path, sink->settings->strict, err);

	if (status == 0)
		status = read_input(reading, &in, sink, err);
	input_close(&in);
	if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &st) : stat(path, &st)) == 0 &&
	    S_ISREG(st.st_mode))
		note_written(reading->samples, timespec_ns(st.st_mtim));
	return status;
}

static int finish(struct samples *samples, struct sink *sink, struct error *err)
{
	if (!sink->selection.seen)
		return error_set(
			err,
			"the input has no samples; the command that wrote it may have failed, or the recording was too short");
	if (sink_finish(sink, err) < 0)
		return -1;
	if (!samples->modules.count)
		return error_set(
			err,
			"no sample has an address; print with perf script -F +ip,+sym,+symoff,+dso");
	if (sink_write_meta(sink, err) < 0)
		return -1;
	overview_init(&samples->overview, &samples->profile, sink->totals.weight, NULL);
	return 0;
}

int samples_read(struct samples *samples, char *const *paths, const struct fold_settings *settings,
		 struct error *err)
{
	struct reading reading = {
		.samples = samples,
		.observer = { .see_sample = see_sample,
			      .see_remark = see_remark,
			      .context = &reading },
	};
	struct sink sink;
	int status = 0;

	*samples = (struct samples){ 0 };
	profile_init(&samples->profile);
	sink_init(&sink, settings, &samples->profile);
	for (; *paths && status == 0; paths++)
		status = read_path(&reading, *paths, &sink, err);
	if (status == 0)
		status = finish(samples, &sink, err);
	sink_deinit(&sink);
	strtab_deinit(&reading.observer.frame_lines);
	vec_deinit(&reading.lines);
	intmap_deinit(&reading.site_at);
	buf_deinit(&reading.text);
	return status;
}

void samples_deinit(struct samples *samples)
{
	vec_foreach (module, &samples->modules) {
		vec_deinit(&module->sites);
		vec_deinit(&module->mappings);
	}
	vec_deinit(&samples->modules);
	overview_deinit(&samples->overview);
	profile_deinit(&samples->profile);
	strtab_deinit(&samples->paths);
	strtab_deinit(&samples->texts);
}
