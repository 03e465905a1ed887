#include "collapse/formats.h"

#include <inttypes.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/fold/summary.h"
#include "lib/input/detect.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* perf's text has no signature, so it comes last and claims all but known binary files. */
static const struct {
	const char *key; /* for --format */
	const struct format *format;
} formats[] = {
	{ "pprof", &format_pprof },
	{ "speedscope", &format_speedscope },
	{ "cpuprofile", &format_cpuprofile },
	{ "chrome-trace", &format_chrome_trace },
	{ "firefox", &format_firefox },
	{ "bpftrace", &format_bpftrace },
	{ "bcc", &format_bcc },
	{ "dtrace", &format_dtrace },
	{ "gdb", &format_gdb },
	{ "eu-stack", &format_eu_stack },
	{ "massif", &format_massif },
	{ "opreport", &format_opreport },
	{ "opreport-xml", &format_opreport_xml },
	{ "callgrind", &format_callgrind },
	{ "pflame", &format_graph },
	{ "folded", &format_folded },
	{ "perf", &format_perf_script },
};

int option_format(const char *value, void *target, struct error *err)
{
	const char *keys[ARRAY_LEN(formats) + 1] = { NULL };

	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		keys[i] = formats[i].key;

	int row = option_choose(value, keys, err);
	if (row < 0)
		return -1;
	*(const struct format **)target = formats[row].format;
	return 0;
}

static bool claims(const struct format *format, struct str head, enum content content)
{
	return format->claims ? format->claims(head, content) : content == format->content;
}

static const struct format *find_format(const struct format *forced, struct str head,
					enum content content)
{
	/* People name the profiler, and may not know which of its two forms they were sent. */
	if (forced == &format_opreport && claims(&format_opreport_xml, head, content))
		return &format_opreport_xml;
	if (forced)
		return forced;
	for (size_t i = 0; i < ARRAY_LEN(formats); i++) {
		if (claims(formats[i].format, head, content))
			return formats[i].format;
	}
	return NULL;
}

/* What the input is and what to do with it, if its start tells; or NULL. */
static const char *advice_for(struct str head, enum content content)
{
	if (content != CONTENT_UNKNOWN && content != CONTENT_PERF_SCRIPT &&
	    content != CONTENT_FOLDED)
		return detect_advice(content);
	if (str_find_char(head, '\0'))
		return "this is binary data or UTF-16 with no byte order mark, not the output of prec or perf script";
	if (str_find(head, STR("\n# Event count (approx.):")))
		return "this is the output of perf report; run perf script | pcollapse";
	return NULL;
}

static int refuse(const struct input *in, const char *advice, struct error *err)
{
	if (advice)
		return error_set(err, "%s: %s", in->name, advice);
	return error_set(err, "%s; is this the output of prec or perf script?",
			 input_first_reject(in));
}

static int read_input(struct input *in, const struct format *forced, struct sink *sink,
		      struct error *err)
{
	uint64_t seen = sink->selection.seen;
	struct str head;

	if (input_peek(in, &head, err) < 0)
		return -1;

	enum content content = detect_content(head);
	const char *advice = forced ? NULL : advice_for(head, content);
	const struct format *format = find_format(forced, head, content);
	if (!format)
		return refuse(in, advice, err);
	if (sink->settings->inlines && format != &format_perf_script)
		diag_warn("%s: --inline needs the addresses in perf's text, and does nothing here",
			  in->name);
	if (format != &format_folded && !str_find_char(head, '\0') &&
	    (str_find(head, STR("\n" NO_BREAK_SPACE)) || str_find(head, STR(NO_BREAK_SPACE " ")) ||
	     str_find(head, STR(NO_BREAK_SPACE NO_BREAK_SPACE))))
		diag_warn(
			"%s: the text is padded with no-break spaces, which are not read as blanks; fix it with sed 's/\\xc2\\xa0/ /g'",
			in->name);

	sink_start_input(sink, (struct sample_clock){ 0 });

	int status = format->read(in, sink, err);
	bool none_read = sink->selection.seen == seen && input_first_reject(in);
	if (format != &format_perf_script && status < 0)
		return -1;
	if (format != &format_perf_script && none_read)
		return error_set(err, "%s; nothing else in the input reads as %s",
				 input_first_reject(in), format->name);
	/* A guess from the first bytes only ever explains why nothing could be read. */
	if (status == FORMAT_MISTAKEN || (none_read && (status == 0 || advice)))
		return refuse(in, advice, err);
	if (status < 0)
		return -1;
	input_warn_of_rejects(in);
	if (sink->settings->verbose)
		diag_warn("%s: %s, %" PRIu64 " lines, %" PRIu64 " samples", in->name, format->name,
			  in->line_number, sink->selection.seen - seen);
	return 0;
}

static int read_path(const char *path, const struct format *forced, struct sink *sink,
		     struct error *err)
{
	struct input in;
	int status = input_open(&in, path, sink->settings->strict, err);

	if (status == 0)
		status = read_input(&in, forced, sink, err);
	input_close(&in);
	return status;
}

static int explain_no_samples(const struct sink *sink, const struct format *forced,
			      struct error *err)
{
	if (meta_has(&sink->profile->meta, "heap_allocations"))
		return error_set(err, "the input has no samples; no call of malloc was recorded");
	if (forced && forced != &format_perf_script)
		return error_set(
			err,
			"the input has no samples that read as %s; check --format, or leave it out",
			forced->name);
	if (meta_number(&sink->profile->meta, "unseen_system_time").whole > 20 * NS_PER_MS)
		return error_set(
			err,
			"the input has no samples; the program's time went to the kernel, which only root may sample here: record with sudo");
	if (meta_exists(&sink->profile->meta))
		return error_set(
			err,
			"the input has no samples; the program may have used too little CPU time: run it for longer, or raise prec -F");
	return error_set(
		err,
		"the input has no samples; the command that wrote it may have failed, or the recording was too short");
}

int collapse_files(char *const *paths, const struct format *format,
		   const struct fold_settings *settings, struct profile *profile, struct error *err)
{
	struct sink sink;
	int status = 0;

	sink_init(&sink, settings, profile);
	for (char *const *path = paths; *path && status == 0; path++)
		status = read_path(*path, format, &sink, err);
	if (status == 0)
		status = sink.selection.seen ? sink_finish(&sink, err)
					     : explain_no_samples(&sink, format, err);
	if (status == 0) {
		sink_warn(&sink);
		status = sink_write_meta(&sink, err);
	}
	sink_deinit(&sink);
	return status;
}
