#include "lib/perf_script/layout.h"

#include "lib/base/utf8.h"
#include "lib/fold/perf_frames.h"
#include "lib/fold/words.h"
#include "lib/perf_script/deferred.h"
#include "lib/perf_script/sideband.h"

#define FIELD_SETS (SAMPLE_EVENT << 1)

#define KEEP_THE_TEXT "; keep the text as perf script wrote it, or print with -F +time,+event"

/* The headers of one shape. */
struct candidate {
	VEC(struct str) lines;
	size_t votes[FIELD_SETS]; /* how many lines seem, taken alone, to have each set of fields */
	bool any_comm, any_tail;
	bool any_padding;   /* after a comm */
	bool any_short_tid; /* that starts its line, where perf would have padded it */
};

struct survey {
	struct candidate anchored, bare_chains, bare_lines;
	size_t lines, timed;
	size_t anchored_below; /* the first frame */
	/* Frames on lines of their own: after a tab, and otherwise. */
	size_t exact_frames, frames;
	size_t spaced_frames; /* those of the others that pass is_spaced_frame() */
	size_t frame_runs;    /* with blank lines between them */
	bool in_run, any_frame, any_padded_frame;
	size_t frames_with_path, frames_without_group;
};

typedef bool header_parser(struct str line, unsigned usual, struct header *header);

struct str next_filled_line(struct str lines)
{
	while (lines.len) {
		struct str line = str_trim_right(str_split(&lines, '\n'));

		if (line.len)
			return line;
	}
	return STR("");
}

bool has_line_starting(struct str lines, struct str word)
{
	while (lines.len) {
		if (str_starts_with(str_trim_left(str_split(&lines, '\n')), word))
			return true;
	}
	return false;
}

static bool names_event(struct str lines, struct str event)
{
	for (const char *at; event.len && (at = str_find(lines, event));) {
		lines = str_between(at + event.len, str_end(lines));
		if (str_starts_with(lines, STR(":")))
			return true;
	}
	return false;
}

bool is_title_with_colon(const struct header *header, struct str lines, bool may_have_chain)
{
	const struct sample *sample = &header->sample;
	struct str next = next_filled_line(lines);
	struct header below;

	if ((sample->fields & (SAMPLE_TIME | SAMPLE_EVENT)) != SAMPLE_EVENT || header->tail.len ||
	    !next.len)
		return false;
	if (may_have_chain && may_be_frame(next) && !header_parse(next, NO_USUAL_FIELDS, &below))
		return false;
	lines = lines_below_title(lines);
	return !names_event(lines, sample->event) &&
	       !(sample->comm.len && has_line_starting(lines, sample->comm));
}

static void note_header(struct candidate *candidate, struct str line, const struct header *header)
{
	vec_push(&candidate->lines, line);
	candidate->votes[header->sample.fields & ~SAMPLE_COMM]++;
	candidate->any_comm |= header->sample.comm.len > 0;
	candidate->any_tail |= header->tail.len > 0;
	candidate->any_padding |= header->sample.comm.len && str_find(str_trim(line), STR("  "));
	candidate->any_short_tid |= !header->sample.comm.len &&
				    (header->sample.fields & SAMPLE_TID) &&
				    first_word(line).width < TID_COLUMNS;
}

static void note_frame(struct survey *survey, struct str frame)
{
	survey->any_frame |= frame.len > 0;
	if (frame_parse(frame, false).module.len)
		survey->frames_with_path++;
	else if (frame.len && !str_ends_with(frame, STR(")")))
		survey->frames_without_group++;
}

static void note_frame_line(struct survey *survey, struct str line)
{
	survey->frame_runs += !survey->in_run;
	survey->in_run = true;
	note_frame(survey, line);
}

static bool has_padded_address(struct str text)
{
	while (text.len) {
		if (is_padded_address(take_word(&text)))
			return true;
	}
	return false;
}

/* Prose has words that end in a colon too, so an event alone does not make a header. */
static bool is_credible(const struct header *header, struct str line, struct str next)
{
	unsigned fields = header->sample.fields;

	/* Numbers that are left over show that the anchor was part of a comm. */
	if (!(fields & SAMPLE_EVENT) && str_all(str_trim(header->tail), is_digit) &&
	    !has_padded_address(header->tail))
		return false;
	if ((fields & SAMPLE_TIME) || has_padded_address(header->tail))
		return true;
	if (!header->tail.len && ((fields & NUMBER_FIELDS) || header_has_padded_comm(line)))
		return true;
	if ((fields & SAMPLE_TID) && (fields & SAMPLE_CPU))
		return true;
	return is_exact_frame(next) || (may_be_frame(next) && !may_be_frame(line) &&
					(!header->tail.len || (fields & NUMBER_FIELDS)));
}

static bool is_bare_sample(struct str line)
{
	struct word first = first_word(line);

	if (is_address(first.text) && first.width > ADDRESS_DIGITS)
		return has_padded_address(str_skip(line, first.width));
	return header_has_padded_comm(line) || has_padded_address(line);
}

/* A sample that is only its frame, or a chain's frame whose tab became a space. */
static bool is_spaced_frame(struct str line)
{
	struct word first = first_word(line);

	return is_address(first.text) && first.width == 1 + ADDRESS_DIGITS;
}

/* Neither prose that starts with "a" nor the folded stack "face 12". */
static bool is_likely_frame(struct str line)
{
	struct word address = take_word(&line);

	return address.text.len > 2 && is_address(address.text) &&
	       (line.len ? !is_digit(*str_trim_left(line).ptr) : address.width > ADDRESS_DIGITS);
}

/* Whether all that could be an anchor lies within the columns of a comm. */
static bool hides_anchors_in_comm(struct str line)
{
	struct header header;

	return header_has_padded_comm(line) && header_parse_bare(line, NO_USUAL_FIELDS, &header) &&
	       str_end(header.sample.comm) == line.ptr + COMM_COLUMNS &&
	       has_padded_address(header.tail);
}

/* A kernel's address fills its columns, and so shows nothing by itself. */
static bool shows_padded_frame(struct str line)
{
	return *line.ptr == '\t' || (str_find(line, STR("  ")) && has_padded_address(line));
}

static void survey_line(struct survey *survey, struct str line, struct str below)
{
	struct str next = next_filled_line(below);
	struct source_line source;
	struct header header;

	survey->any_padded_frame |= shows_padded_frame(line);
	survey->any_frame |= str_ends_with(line, STR(")")) && str_find(line, STR(" (/"));
	if (!hides_anchors_in_comm(line) && header_parse(line, NO_USUAL_FIELDS, &header) &&
	    is_credible(&header, line, next)) {
		if (!survey->anchored.lines.count && is_title_with_colon(&header, below, true))
			return;
		note_header(&survey->anchored, line, &header);
		note_frame(survey, frame_in_tail(header.tail, true));
		survey->any_frame |= may_be_frame(header.tail);
		survey->anchored_below += survey->frame_runs > 0;
		survey->timed += (header.sample.fields & SAMPLE_TIME) != 0;
		survey->lines++;
		return;
	}
	if (!may_be_frame(line) && source_line_parse(line, &source))
		return;
	survey->lines++;
	if (is_bare_sample(line) && header_parse_bare(line, NO_USUAL_FIELDS, &header)) {
		note_header(&survey->bare_lines, line, &header);
		note_frame(survey, frame_in_tail(header.tail, true));
	} else if (is_spaced_frame(line) || (is_likely_frame(line) && !is_exact_frame(next))) {
		survey->frames++;
		survey->spaced_frames += is_spaced_frame(line);
		note_frame_line(survey, line);
		return;
	}
	if (!may_be_frame(next) || !header_parse_bare(line, NO_USUAL_FIELDS, &header))
		return;
	/* Above the first chain's header there may be a title, which must have no vote. */
	if (!survey->frame_runs) {
		vec_deinit(&survey->bare_chains.lines);
		survey->bare_chains = (struct candidate){ 0 };
	}
	note_header(&survey->bare_chains, line, &header);
}

static size_t count_readable(const struct candidate *candidate, header_parser *parse,
			     unsigned fields)
{
	struct header header;
	size_t count = 0;

	vec_foreach (line, &candidate->lines)
		count += parse(*line, fields, &header) && header_has_fields(&header, fields);
	return count;
}

/*
 * "Pool 3 12.5:" seems to have a tid, until "main 12.6:" shows that the text has none. So the
 * fields are those that the most headers can be read as having.
 */
static struct layout layout_of(enum layout_shape shape, const struct candidate *candidate)
{
	header_parser *parse = shape == SHAPE_ANCHORED ? header_parse : header_parse_bare;
	unsigned comm = candidate->any_comm ? SAMPLE_COMM : 0;
	struct layout layout = { .shape = shape, .fields = NO_USUAL_FIELDS };
	size_t best = 0, best_votes = 0;

	for (unsigned fields = 0; fields < FIELD_SETS; fields++) {
		size_t votes = candidate->votes[fields];
		size_t count = votes ? count_readable(candidate, parse, fields | comm) : 0;

		if (count > best || (count == best && votes > best_votes)) {
			layout.fields = fields | comm;
			best = count;
			best_votes = votes;
		}
	}
	layout.has_tails = candidate->any_tail;
	return layout;
}

/* With no headers and no tabs, only blank lines tell call chains from samples of one frame. */
static struct layout layout_of_frames(const struct survey *survey)
{
	bool are_spaced = survey->spaced_frames == survey->frames;
	struct layout layout = { .shape = SHAPE_NO_HEADERS, .has_tabs = survey->exact_frames > 0 };

	if (survey->exact_frames || (!are_spaced && survey->frame_runs > 1))
		return layout;
	if (survey->frame_runs <= 2)
		layout = (struct layout){ are_spaced ? SHAPE_BARE_LINES : SHAPE_LONE_FRAMES,
					  .has_tails = true };
	if (survey->frames == survey->frame_runs || (are_spaced && survey->frame_runs == 1))
		return layout;
	layout.doubt =
		layout.shape == SHAPE_NO_HEADERS
			? "the text has no headers and no tabs, so the frames between blank lines are read as one call chain" KEEP_THE_TEXT
			: "the text has no headers and no tabs, so each frame is read as a sample of its own" KEEP_THE_TEXT;
	return layout;
}

/* One line of words above frames that need no header. */
static bool has_only_a_title(const struct survey *survey)
{
	const struct candidate *headers = &survey->bare_chains;

	return headers->lines.count == 1 &&
	       (survey->frame_runs > 2 ||
		(headers->votes[0] && survey->frames && survey->spaced_frames == survey->frames));
}

/* "The profile:" passes for a comm and an event, but a header has only one chain below it. */
static bool anchors_are_a_title(const struct survey *survey)
{
	const struct candidate *headers = &survey->anchored;

	if (survey->anchored_below)
		return false;
	if (survey->frame_runs > 2)
		return survey->exact_frames + survey->frames > survey->frame_runs;
	return headers->votes[SAMPLE_EVENT] == headers->lines.count && !survey->exact_frames &&
	       survey->frames && survey->spaced_frames == survey->frames;
}

static struct layout conclude(const struct survey *survey)
{
	size_t anchored = survey->anchored.lines.count;
	bool has_chains = survey->exact_frames || survey->frames * 2 >= survey->lines;

	/* A few comms can look like a time, and in real headers a time is rarely missing. */
	if (survey->timed * 2 > anchored && anchored * 2 >= survey->bare_chains.lines.count &&
	    anchored * 2 >= survey->bare_lines.lines.count)
		return layout_of(SHAPE_ANCHORED, &survey->anchored);
	if (!survey->exact_frames && survey->bare_lines.lines.count * 2 > survey->lines)
		return layout_of(SHAPE_BARE_LINES, &survey->bare_lines);
	if (has_chains && survey->bare_chains.lines.count > anchored && !has_only_a_title(survey))
		return layout_of(SHAPE_BARE_CHAINS, &survey->bare_chains);
	if (has_chains && (!anchored || anchors_are_a_title(survey)) && survey->lines)
		return layout_of_frames(survey);
	return layout_of(SHAPE_ANCHORED, &survey->anchored);
}

/* Whether it takes the widths of the columns to tell a tid, a period and an address apart. */
static bool misses_padding(const struct survey *survey, struct layout layout)
{
	const struct candidate *headers = layout.shape == SHAPE_ANCHORED     ? &survey->anchored
					  : layout.shape == SHAPE_BARE_LINES ? &survey->bare_lines
									     : &survey->bare_chains;

	if (headers->any_padding)
		return false;
	if (layout.fields & (SAMPLE_TIME | SAMPLE_CPU))
		return layout.lost_padding && headers->any_tail && !(layout.fields & SAMPLE_EVENT);
	return (layout.lost_padding || headers->any_short_tid) &&
	       (layout.fields & (SAMPLE_TID | SAMPLE_PERIOD));
}

struct layout layout_survey(struct str lines)
{
	struct survey survey = { 0 };
	struct losses losses = { 0 };

	if (lines.len > SURVEY_SIZE)
		lines = str_between(lines.ptr, rawmemchr(lines.ptr + SURVEY_SIZE - 1, '\n') + 1);
	while (lines.len) {
		struct str line = str_trim_right(str_split(&lines, '\n'));

		str_cut_prefix(&line, STR(UTF8_BOM));
		if (is_exact_frame(line)) {
			survey.exact_frames++;
			survey.lines++;
			survey.any_padded_frame = true;
			note_frame_line(&survey, line);
		} else if (!line.len) {
			survey.in_run = false;
		} else if (line.ptr[0] != '#' && !sideband_is_record(line, &losses) &&
			   !sideband_is_message(line, &losses) && !sideband_is_detail(line) &&
			   !deferred_cookie_in_header(line)) {
			survey_line(&survey, line, lines);
		}
	}

	struct layout layout = conclude(&survey);
	layout.has_modules = survey.frames_with_path || !survey.frames_without_group;
	layout.lost_padding = survey.any_frame && !survey.any_padded_frame;
	if (layout.shape == SHAPE_ANCHORED && survey.anchored.lines.count == 1 && !survey.timed &&
	    survey.spaced_frames > 1)
		layout.doubt =
			"the text has one header and no tabs, so its frames are read as one call chain; if that header is a title, put # before it";
	if (misses_padding(&survey, layout))
		layout.doubt =
			"the text has lost perf's padding, so a thread id, a period and an address may be taken for one another" KEEP_THE_TEXT;
	vec_deinit(&survey.anchored.lines);
	vec_deinit(&survey.bare_chains.lines);
	vec_deinit(&survey.bare_lines.lines);
	return layout;
}
