#include "lib/perf_script/parallel.h"

#include <pthread.h>
#include <sys/param.h>

#include "lib/perf_script/plain.h"

/* Large enough that threads seldom meet at the lock, and small enough to stay in a CPU's cache. */
#define PIECE_SIZE STEP_SIZE(256 << 10)
/* After this much text with no plain header, the caller reads on alone. */
#define SAMPLE_SIZE_MAX ((size_t)1 << 20)
#define UNFINISHED UINT64_MAX

/* While another thread has the sink, a worker reads on, up to this many pieces. */
#define PIECES_HELD_MAX 8

struct crew {
	pthread_mutex_t sink_lock; /* never held while waiting for the other lock */
	struct sink *sink;

	pthread_mutex_t lock; /* over all the rest */
	pthread_cond_t piece_finished, block_added;
	struct input *in; /* its line_number counts the pieces before first_unfinished */
	piece_reader *read_piece;
	void *context;
	struct error *err;
	VEC(uint64_t) line_counts; /* for each piece taken, or UNFINISHED */
	size_t first_unfinished;
	off_t next_block, due_block; /* to be read, and to be added; -1 if not a plain file */
	bool input_ended, input_failed, failed;
};

struct worker {
	struct crew *crew;
	pthread_t thread;
	struct profile profile;
	struct sink sink;
	struct reader reader;
	struct error err;
	size_t pieces_held;

	/* The piece in hand. */
	size_t number;
	struct input_block block;
	struct plain_text text;
	size_t next_header_len; /* of the line that follows it */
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

/* Copying from the kernel is half of all the work, so threads do it side by side. */
static bool read_block(struct worker *worker)
{
	struct crew *crew = worker->crew;
	off_t offset = crew->next_block;

	crew->next_block += PIECE_SIZE;
	pthread_mutex_unlock(&crew->lock);
	input_read_block(crew->in->stream, offset, PIECE_SIZE, &worker->block);
	pthread_mutex_lock(&crew->lock);
	while (crew->due_block != offset)
		pthread_cond_wait(&crew->block_added, &crew->lock);
	crew->due_block += PIECE_SIZE;
	pthread_cond_broadcast(&crew->block_added);
	return !crew->input_ended && !crew->failed && input_add_block(crew->in, &worker->block);
}

/* Returns 1, or 0 if the crew has no more to read, or -1. */
static int read_more(struct worker *worker)
{
	struct crew *crew = worker->crew;
	size_t wanted = crew->in->lines.len + PIECE_SIZE / 2;
	int more = 1;

	if (crew->next_block >= 0)
		return read_block(worker);
	while (more > 0 && crew->in->lines.len < wanted)
		more = input_fill(crew->in, crew->err);
	return more;
}

static bool take_piece(struct worker *worker)
{
	struct crew *crew = worker->crew;
	struct input *in = crew->in;
	struct str next = STR("");

	while (!next.len) {
		if (crew->input_ended || crew->failed)
			return false;

		int more = read_more(worker);
		if (more > 0)
			next = last_header(&worker->reader, in->lines);
		crew->input_failed |= more < 0;
		crew->input_ended |= more <= 0 || (!next.len && in->lines.len > SAMPLE_SIZE_MAX);
	}
	worker->text.lines = input_take(in, next.ptr - in->lines.ptr, &worker->block.memory);
	worker->next_header_len = next.len;
	worker->text.lines_read = 0;
	worker->number = crew->line_counts.count;
	vec_push(&crew->line_counts, UNFINISHED);
	return true;
}

static int hand_over_stacks(struct worker *worker)
{
	struct crew *crew = worker->crew;

	if (++worker->pieces_held >= PIECES_HELD_MAX)
		pthread_mutex_lock(&crew->sink_lock);
	else if (pthread_mutex_trylock(&crew->sink_lock) != 0)
		return 0;

	int status = sink_hand_over(&worker->sink, crew->sink, &worker->err);
	pthread_mutex_unlock(&crew->sink_lock);
	worker->pieces_held = 0;
	return status;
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
	in->lines = str_take(worker->text.lines, worker->text.lines.len + worker->next_header_len);
	in->line_number += worker->text.lines_read;
	worker->text.lines_read = 0;
	pthread_mutex_lock(&crew->sink_lock);
	crew->failed = crew->read_piece(crew->context, worker->next_header_len) < 0;
	pthread_mutex_unlock(&crew->sink_lock);
	in->lines = untaken;
}

static void finish_piece(struct worker *worker, int status)
{
	struct crew *crew = worker->crew;

	if (status < 0 && !crew->failed) {
		error_format(crew->err, "%s: %s", crew->in->name, worker->err.text);
		crew->failed = true;
	} else if (worker->text.lines.len) {
		read_rest_in_turn(worker);
	}
	crew->line_counts.items[worker->number] = worker->text.lines_read;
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

		int status = plain_read(&worker->reader, &worker->text, &worker->err);
		if (status == 0)
			status = hand_over_stacks(worker);
		pthread_mutex_lock(lock);
		finish_piece(worker, status);
	}
	pthread_mutex_unlock(lock);
	reader_deinit(&worker->reader);
	buf_deinit(&worker->block.memory);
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
		.sink_lock = PTHREAD_MUTEX_INITIALIZER,
		.sink = reader->sink,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.block_added = PTHREAD_COND_INITIALIZER,
		.piece_finished = PTHREAD_COND_INITIALIZER,
		.in = in,
		.read_piece = read_piece,
		.context = context,
		.err = err,
	};
	size_t count = MAX(reader->sink->settings->threads, 1);
	struct worker *workers = xcalloc(count, sizeof(*workers));

	crew.next_block = crew.due_block = input_block_offset(in);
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
