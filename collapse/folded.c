/* Folded stacks, so that pcollapse can stand before any tool whatever the file is. */
#include "lib/formats/folded.h"

#include "collapse/import.h"
#include "lib/input/detect.h"

/* A title, or a message that went to the same file. */
#define STRAY_LINES_MAX 3

/*
 * perf script -F comm,tid prints "app 123" too. It has no ';', though, and it pads the comm,
 * repeats its lines or has frames.
 */
static bool claims_folded(struct str head, enum content sniffed)
{
	size_t stacks = 0, strays = 0, frames = 0;
	bool is_certain = false, may_be_samples = false;
	struct strtab lines = { 0 };
	bool is_text = !str_find_char(head, '\0');

	/* Metadata with a long command can fill the head. prec's stream does not start with it. */
	if (meta_is_line(head) && !str_find_char(head, '\n'))
		return true;
	if (sniffed != CONTENT_FOLDED || str_starts_with(head, STR("# ========")))
		return false;
	while (head.len) {
		struct str line = str_trim_right(str_split(&head, '\n'));
		struct str text = str_trim_left(line);

		is_certain |= meta_is_line(line);
		/* A lone number is an empty stack, or perf's thread id. */
		if (!text.len || text.ptr[0] == '#' || str_all(text, is_digit))
			continue;

		/* With its newline, or it would be taken for a stack whose weight was cut off. */
		enum content content = detect_content(str_between(text.ptr, head.ptr));
		if (content != CONTENT_FOLDED) {
			strays++;
			frames += content == CONTENT_PERF_SCRIPT && text.len < line.len;
			continue;
		}
		is_certain |= str_find_char(text, ';') != NULL;
		may_be_samples |= text.len < line.len || strtab_intern(&lines, text) < stacks;
		stacks++;
	}
	strtab_deinit(&lines);
	if (is_certain)
		return frames < stacks && strays <= stacks + STRAY_LINES_MAX;
	return is_text && !may_be_samples && !frames && strays <= stacks &&
	       strays <= STRAY_LINES_MAX;
}

static int read_folded(struct input *in, struct sink *sink, struct error *err)
{
	struct folded_options options = {
		.order = sink->settings->time_order ? ORDER_KEEP : ORDER_FROM_META,
		.keeps_times = sink->settings->timeline || sink->settings->range.is_set
	};
	struct profile profile;

	profile_init(&profile);

	int status = folded_read_input(in, &options, &profile, err);
	if (status == 0 && import_profile(sink, &profile, err) < 0)
		status = error_set(err, "%s: %s", in->name, err->text);
	profile_deinit(&profile);
	return status;
}

const struct format format_folded = { .name = "folded stacks",
				      .claims = claims_folded,
				      .read = read_folded };
