#include "collapse/perf/parallel.h"

#include <pthread.h>

/* Large enough that threads seldom meet at the lock, and small enough to stay in a CPU's cache. */
#define PIECE_SIZE ((size_t)256 << 10)
#define UNFINISHED UINT64_MAX

struct crew {
	pthread_mutex_t lock; /* over all the rest */
	pthread_cond_t piece_finished;
	struct input *in; /* its line_number counts the pieces before first_unfinished */
	piece_reader *read_piece;
	void *context;
	struct error *err;
	VEC(uint64_t) line_counts; /* for each piece taken, or UNFINISHED */
	size_t first_unfinished;
	bool input_ended, input_failed, failed;
};

struct worker {
	struct crew *crew;
	pthread_t thread;
	struct profile profile;
	struct sink sink;
	struct reader reader;
	struct error err;

	/* The piece in hand. */
	size_t number;
	struct buf memory;
	struct str lines;
	size_t next_header_len; /* of the line that follows lines */
	uint64_t lines_read;
};

/* The last plain header after the first line, with its newline; or nothing. */
static struct str last_header(struct reader *reader, struct str lines)
{
	struct header header;

	for (const char *newline;
	     (newline = str_find_last_char(str_take(lines, lines.len - 1), '\n'));
	     lines = str_between(lines.ptr, newline + 1)) {
		struct str whole = str_between(newline + 1, str_end(lines));
		struct str rest = whole;

		if (reader_parse_plain_header(reader, take_line(&rest), &header))
			return whole;
	}
	return STR("");
}

static bool take_piece(struct worker *worker)
{
	struct crew *crew = worker->crew;
	struct input *in = crew->in;
	int more = 1;

	if (crew->input_ended || crew->failed)
		return false;
	while (more > 0 && in->lines.len < PIECE_SIZE)
		more = input_fill(in, crew->err);

	struct str next = more < 0 ? STR("") : last_header(&worker->reader, in->lines);
	crew->input_failed = more < 0;
	crew->input_ended = more <= 0 || !next.len;
	if (!next.len)
		return false;
	worker->lines = input_take(in, next.ptr - in->lines.ptr, &worker->memory);
	worker->next_header_len = next.len;
	worker->lines_read = 0;
	worker->number = crew->line_counts.count;
	vec_push(&crew->line_counts, UNFINISHED);
	return true;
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

/* Leaves in worker->lines what is not plain. A sample is counted only once its end is certain. */
static int read_plain_samples(struct worker *worker)
{
	struct reader *reader = &worker->reader;
	struct str lines = worker->lines;
	struct header header, next;

	reader_drop_lines(reader);
	if (!reader_parse_plain_header(reader, take_line(&lines), &next))
		return 0;
	while (worker->lines.len) {
		header = next;
		reader_start_frames(reader, &header, lines);

		ssize_t count = read_to_next_header(reader, &lines, &next);
		if (count < 0)
			break;

		int status = sink_begin(&worker->sink, &header.sample, &worker->err);
		if (status < 0 || (status && sink_end(&worker->sink, &worker->err) < 0))
			return -1;
		worker->lines_read += 1 + count;
		worker->lines = lines;
		take_line(&lines);
	}
	return 0;
}

/* Hands the rest of the piece to the caller, after all earlier pieces. */
static void read_rest_in_turn(struct worker *worker)
{
	struct crew *crew = worker->crew;
	struct input *in = crew->in;

	while (crew->first_unfinished < worker->number)
		pthread_cond_wait(&crew->piece_finished, &crew->lock);
	if (crew->failed)
		return;

	struct str untaken = in->lines;
	in->lines = str_take(worker->lines, worker->lines.len + worker->next_header_len);
	in->line_number += worker->lines_read;
	worker->lines_read = 0;
	crew->failed = crew->read_piece(crew->context, worker->next_header_len) < 0;
	in->lines = untaken;
}

static void finish_piece(struct worker *worker, int status)
{
	struct crew *crew = worker->crew;

	if (status < 0 && !crew->failed) {
		error_format(crew->err, "%s: %s", crew->in->name, worker->err.text);
		crew->failed = true;
	} else if (worker->lines.len) {
		read_rest_in_turn(worker);
	}
	crew->line_counts.items[worker->number] = worker->lines_read;
	while (crew->first_unfinished < crew->line_counts.count &&
	       crew->line_counts.items[crew->first_unfinished] != UNFINISHED)
		crew->in->line_number += crew->line_counts.items[crew->first_unfinished++];
	pthread_cond_broadcast(&crew->piece_finished);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	pthread_mutex_t *lock = &worker->crew->lock;

	pthread_mutex_lock(lock);
	while (take_piece(worker)) {
		pthread_mutex_unlock(lock);

		int status = read_plain_samples(worker);
		pthread_mutex_lock(lock);
		finish_piece(worker, status);
	}
	pthread_mutex_unlock(lock);
	reader_deinit(&worker->reader);
	buf_deinit(&worker->memory);
	return NULL;
}

static void worker_init(struct worker *worker, struct crew *crew, const struct reader *model)
{
	worker->crew = crew;
	profile_init(&worker->profile);
	sink_init_like(&worker->sink, model->sink, &worker->profile);
	reader_init(&worker->reader, &worker->sink);
	worker->reader.plain_fields = model->plain_fields;
	worker->reader.expect_modules = model->expect_modules;
}

/* The calling thread is the first worker, and does the work of any that cannot be started. */
static void run_workers(struct worker *workers, size_t count)
{
	size_t started = 1;

	while (started < count &&
	       pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
		started++;
	work(&workers[0]);
	for (size_t i = 1; i < count; i++) {
		if (i < started)
			pthread_join(workers[i].thread, NULL);
		else
			work(&workers[i]);
	}
}

int parallel_read(struct input *in, struct reader *reader, piece_reader *read_piece, void *context,
		  struct error *err)
{
	struct crew crew = {
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.piece_finished = PTHREAD_COND_INITIALIZER,
		.in = in,
		.read_piece = read_piece,
		.context = context,
		.err = err,
	};
	size_t count = reader->sink->settings->threads;
	struct worker *workers = xcalloc(count, sizeof(*workers));

	for (size_t i = 0; i < count; i++)
		worker_init(&workers[i], &crew, reader);
	run_workers(workers, count);

	int status = crew.failed || crew.input_failed ? -1 : 0;
	for (size_t i = 0; i < count; i++) {
		if (status == 0)
			status = sink_absorb(reader->sink, &workers[i].sink, err);
		sink_deinit(&workers[i].sink);
		profile_deinit(&workers[i].profile);
	}
	free(workers);
	vec_deinit(&crew.line_counts);
	return status;
}
