#include "demangle/text.h"

#include "lib/input/stream.h"

#define READ_SIZE ((size_t)1 << 20)
/* A longer word is copied unseen, whether or not it came in one read. */
#define WORD_LEN_MAX (2 * SYMBOL_LEN_MAX)
#define PREFETCH_DISTANCE 8

struct copier {
	struct demangler *demangler;
	struct output *out;
	struct buf pending;
	/* The pending text continues a word that was too long to hold back. */
	bool in_long_word;
	VEC(struct str) mentions;
	VEC(uint32_t) ids; /* of their symbols */
};

static const char *word_end(const char *at, const char *end)
{
	while (at < end && is_symbol_char(*at))
		at++;
	return at;
}

static void find_mentions(struct copier *copier, struct str text)
{
	const char *end = str_end(text);
	const char *at = copier->in_long_word ? word_end(text.ptr, end) : text.ptr;

	copier->mentions.count = 0;
	/* Every symbol has '_' at or next to its start. */
	for (const char *start; (start = str_find_char(str_between(at, end), '_'));) {
		at = word_end(start, end);
		while (start > text.ptr && is_symbol_char(start[-1]))
			start--;
		if ((size_t)(at - start) > WORD_LEN_MAX)
			continue;

		struct str word = str_between(start, at);
		if (narrow_to_symbol(&word))
			vec_push(&copier->mentions, word);
	}
	vec_reserve(&copier->ids, copier->mentions.count);
	strtab_intern_all(&copier->demangler->worker.symbols, copier->mentions.items,
			  copier->mentions.count, copier->ids.items);
}

/* Also fetches what later calls will read, since many names do not fit the CPU's cache. */
static struct str name_of(const struct copier *copier, size_t mention)
{
	const struct str *names = copier->demangler->worker.names.items;
	const uint32_t *ids = copier->ids.items + mention;

	if (mention + PREFETCH_DISTANCE < copier->mentions.count) {
		fetch_memory(&names[ids[PREFETCH_DISTANCE]]);
		fetch_memory(names[ids[PREFETCH_DISTANCE / 2]].ptr);
		fetch_memory(str_end(names[ids[PREFETCH_DISTANCE / 2]]));
	}
	return names[*ids];
}

static int copy(struct copier *copier, struct str text, struct error *err)
{
	struct worker *worker = &copier->demangler->worker;
	const char *copied = text.ptr;

	find_mentions(copier, text);
	if (worker_run(worker, err) < 0)
		return -1;
	for (size_t i = 0; i < copier->mentions.count; i++) {
		struct str symbol = copier->mentions.items[i], name = name_of(copier, i);

		if (!name.len)
			continue;
		output_write(copier->out, str_between(copied, symbol.ptr));
		demangler_add_tidy(copier->demangler, &copier->out->buf, name);
		copied = str_end(symbol);
	}
	buf_add(&copier->out->buf, str_between(copied, str_end(text)));
	output_flush(copier->out);
	return 0;
}

/* Copies all but a last word, which the next read may continue. */
static int copy_whole_words(struct copier *copier, struct error *err)
{
	struct str text = buf_str(&copier->pending);
	size_t len = text.len;

	while (len && is_symbol_char(text.ptr[len - 1]))
		len--;
	if (len) {
		if (copy(copier, str_take(text, len), err) < 0)
			return -1;
		copier->in_long_word = false;
	}
	if (text.len - len > WORD_LEN_MAX) {
		output_write(copier->out, str_skip(text, len));
		copier->in_long_word = true;
		len = text.len;
	}
	buf_consume(&copier->pending, len);
	return 0;
}

static int copy_stream(struct copier *copier, struct stream *stream, struct error *err)
{
	/* The caller reports a failed write when it commits the output. */
	while (!copier->out->write_errno) {
		ssize_t got = stream_read(stream, buf_reserve(&copier->pending, READ_SIZE),
					  READ_SIZE, err);

		if (got <= 0)
			return got < 0 ? -1 : copy(copier, buf_str(&copier->pending), err);
		copier->pending.len += got;
		if (copy_whole_words(copier, err) < 0)
			return -1;
	}
	return 0;
}

int demangle_text(struct demangler *demangler, const char *path, struct output *out,
		  struct error *err)
{
	struct copier copier = { .demangler = demangler, .out = out };
	struct stream *stream;

	if (stream_open(path, STREAM_TEXT, &stream, err) < 0)
		return -1;
	/* The output may be going to the same terminal. */
	stream_hide_progress(stream);

	int status = copy_stream(&copier, stream, err);
	stream_close(stream);
	buf_deinit(&copier.pending);
	vec_deinit(&copier.mentions);
	vec_deinit(&copier.ids);
	return status;
}
