#include "filters/pmerge/run.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/host.h"

/*
 * Sorted stacks share most of their text, so a record holds only what follows the shared part.
 * After that come the weights that are not 0.
 */
struct record {
	uint32_t shared_len, new_len;
	uint8_t present; /* a bit for each of the words of the weights */
} __attribute__((packed));

#define WORDS_OF(line)                                                                  \
	{                                                                               \
		&(line)->weight.whole, &(line)->weight.fraction, &(line)->before.whole, \
			&(line)->before.fraction                                        \
	}

static int fail(int number, struct error *err)
{
	return error_set(
		err,
		"%s: cannot use a temporary file: %s; set TMPDIR to a writable directory with room",
		host_temporary_directory(), strerror(number));
}

int run_create(struct run **ret, struct error *err)
{
	int fd = host_temporary_file(0);

	if (fd < 0)
		return fail(errno, err);
	*ret = xcalloc(1, sizeof(**ret));
	(*ret)->file = must_allocate(fdopen(fd, "w+"));
	setvbuf((*ret)->file, (*ret)->buffer, _IOFBF, sizeof((*ret)->buffer));
	return 0;
}

void run_destroy(struct run *run)
{
	if (!run)
		return;
	fclose(run->file);
	buf_deinit(&run->stack);
	free(run);
}

static void put(struct run *run, const void *data, size_t size)
{
	if (fwrite_unlocked(data, 1, size, run->file) < size && !run->write_errno)
		run->write_errno = errno;
}

bool run_add(const struct folded_line *line, void *context)
{
	struct run *run = context;
	size_t shared = str_common_prefix(line->stack, buf_str(&run->stack));
	struct str rest = str_skip(line->stack, shared);
	struct record record = { (uint32_t)shared, (uint32_t)rest.len, 0 };
	const uint64_t *words[] = WORDS_OF(line);

	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		record.present |= (*words[i] != 0) << i;
	put(run, &record, sizeof(record));
	put(run, rest.ptr, rest.len);
	for (size_t i = 0; i < ARRAY_LEN(words); i++) {
		if (*words[i])
			put(run, words[i], sizeof(*words[i]));
	}
	run->stack.len = shared;
	buf_add(&run->stack, rest);
	return !run->write_errno;
}

int run_rewind(struct run *run, struct error *err)
{
	buf_deinit(&run->stack);
	if (run->write_errno)
		return fail(run->write_errno, err);
	return fflush(run->file) != 0 || fseek(run->file, 0, SEEK_SET) < 0 ? fail(errno, err) : 0;
}

static bool get(struct run *run, void *data, size_t size)
{
	return fread_unlocked(data, 1, size, run->file) == size;
}

int run_next(struct run *run, struct error *err)
{
	uint64_t *words[] = WORDS_OF(&run->line);
	struct record record;

	if (!get(run, &record, sizeof(record)))
		return ferror(run->file) ? fail(errno, err) : 0;
	run->stack.len = record.shared_len;

	bool is_whole = get(run, buf_reserve(&run->stack, record.new_len), record.new_len);
	run->stack.len += record.new_len;
	run->line = (struct folded_line){ .stack = buf_str(&run->stack) };
	for (size_t i = 0; i < ARRAY_LEN(words); i++) {
		if (record.present >> i & 1)
			is_whole &= get(run, words[i], sizeof(*words[i]));
	}
	return is_whole ? 1 : fail(ferror(run->file) ? errno : EIO, err);
}
