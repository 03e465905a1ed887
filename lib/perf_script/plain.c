/*
 * Nearly every sample is closed: a header, a call chain and a blank line. Such a chain is looked up
 * by its fingerprint, and its lines are read only if it is new. Samples go in batches, so that the
 * processor can fetch for all their searches at once.
 */
#include "lib/perf_script/plain.h"

#include "lib/names/symbol.h"

struct batch {
	struct header headers[CHAINS_AT_ONCE + 1]; /* with the one after the last sample */
	struct chain chains[CHAINS_AT_ONCE];
	const char *ends[CHAINS_AT_ONCE]; /* of each sample's blank line */
	size_t count;
};

/* Moves *lines from below a header to below the next, if the sample is closed. */
static bool take_closed_sample(struct reader *reader, struct str *lines, struct batch *batch)
{
	struct header *header = &batch->headers[batch->count];
	struct str chain = reader_find_chain(reader, *lines);

	*lines = str_skip(*lines, chain.len);
	if (!chain.len || !(str_cut_prefix(lines, STR("\n")) || str_cut_prefix(lines, STR("\r\n"))))
		return false;
	batch->chains[batch->count].text = chain;
	batch->chains[batch->count].in_jvm = comm_is_jvm(header->sample.comm);
	batch->ends[batch->count] = lines->ptr;
	/* A line that starts with a blank may be known as a frame. */
	return lines->len && !is_blank(*lines->ptr) &&
	       reader_parse_plain_header(reader, take_line(lines), header + 1);
}

static void fill_batch(struct reader *reader, struct str lines, struct batch *batch)
{
	struct sink *sink = reader->sink;

	batch->count = 0;
	while (batch->count < CHAINS_AT_ONCE && take_closed_sample(reader, &lines, batch))
		batch->count++;
	reader_fingerprint(reader, batch->chains, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		struct fingerprint *print = &batch->chains[i].print;

		*print = fingerprint_with(*print, sink_root(sink, &batch->headers[i].sample));
		stack_queue_fetch_slot(&sink->queue, *print);
	}
	for (size_t i = 0; i < batch->count; i++)
		stack_queue_fetch_stack(&sink->queue, batch->chains[i].print);
}

/* Returns the chain's number of lines, or 0 if one is no frame, or -1. */
static ssize_t count_closed_sample(struct reader *reader, const struct sample *sample,
				   const struct chain *chain, const char *text_end,
				   struct error *err)
{
	struct sink *sink = reader->sink;
	struct queued_stack *known = stack_queue_find(&sink->queue, chain->print);

	reader->in_jvm = chain->in_jvm;

	size_t lines = known ? known->lines
			     : reader_add_chain(reader, chain->text,
						str_between(chain->text.ptr, text_end));
	if (!lines || (!known && sink->frames.count >= STACK_FRAMES_MAX / 2))
		return 0;

	int status = sink_begin(sink, sample, err);
	if (status > 0 && known) {
		status = sink_end_repeat(sink, known, err);
	} else if (status > 0) {
		status = sink_end(sink, err);
		if (status == 0)
			stack_queue_remember(&sink->queue, chain->print, lines);
	}
	return status < 0 ? -1 : (ssize_t)lines;
}

/* Returns how many of the batch's samples it took off the text, or -1. */
static ssize_t count_batch(struct reader *reader, const struct batch *batch,
			   struct plain_text *text, struct error *err)
{
	const char *end = str_end(text->lines);

	for (size_t i = 0; i < batch->count; i++) {
		ssize_t lines = count_closed_sample(reader, &batch->headers[i].sample,
						    &batch->chains[i], end, err);

		if (lines <= 0)
			return lines < 0 ? -1 : (ssize_t)i;
		text->lines = str_between(batch->ends[i], end);
		text->lines_read += 2 + lines;
	}
	return (ssize_t)batch->count;
}

/*
 * Reads the lines from below a header up to the next plain one, which it parses. Returns how many
 * there were, or -1 if some line is not plain.
 */
static ssize_t read_to_next_header(struct reader *reader, struct str *lines, struct header *next)
{
	size_t count = 0;

	for (;; count++) {
		if (lines->len && is_blank(*lines->ptr))
			count += reader_take_chain(reader, lines);
		if (reader->sink->frames.count >= STACK_FRAMES_MAX / 2)
			return -1;
		if (!lines->len)
			return (ssize_t)count;

		struct str rest = *lines;
		struct str line = take_line(&rest);

		if (line.len)
			return reader_parse_plain_header(reader, line, next) ? (ssize_t)count : -1;
		*lines = rest;
	}
}

static struct str below_header(struct str lines)
{
	str_split(&lines, '\n');
	return lines;
}

/* Takes one sample of any form, and replaces *header. Returns 1, or 0 if it is not plain, or -1. */
static int read_sample(struct reader *reader, struct header *header, struct plain_text *text,
		       struct error *err)
{
	struct str lines = below_header(text->lines);
	struct sample sample = header->sample;

	reader_start_frames(reader, header, lines);

	ssize_t count = read_to_next_header(reader, &lines, header);
	if (count < 0)
		return 0;

	int status = sink_begin(reader->sink, &sample, err);
	if (status < 0 || (status && sink_end(reader->sink, err) < 0))
		return -1;
	text->lines = lines;
	text->lines_read += 1 + count;
	return 1;
}

int plain_read(struct reader *reader, struct plain_text *text, struct error *err)
{
	struct str first = text->lines;
	struct batch batch;

	reader_drop_lines(reader);

	int status = reader_parse_plain_header(reader, take_line(&first), &batch.headers[0]);
	while (status > 0 && text->lines.len) {
		fill_batch(reader, below_header(text->lines), &batch);

		ssize_t taken = count_batch(reader, &batch, text, err);
		if (taken < 0)
			return -1;
		batch.headers[0] = batch.headers[taken];
		if (taken < CHAINS_AT_ONCE)
			status = read_sample(reader, &batch.headers[0], text, err);
	}
	return status < 0 ? -1 : 0;
}
