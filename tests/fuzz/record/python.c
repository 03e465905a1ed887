/* The reader of CPython's memory. The input is that memory, with _PyRuntime at address 0. */
#include <sys/param.h>

#include "record/inspectors/python/reader.h"
#include "record/model/calls.h"
#include "tests/fuzz/fuzz.h"

#define TID 7

static struct str image;

static size_t fetch(uint32_t tid, const uint64_t *addrs, size_t count, struct remote_block *ret)
{
	size_t done = 0;

	for (; done < count && addrs[done] < image.len; done++) {
		ret[done] = (struct remote_block){ 0 };
		memcpy(&ret[done], image.ptr + addrs[done],
		       MIN(image.len - addrs[done], sizeof(*ret)));
	}
	return done;
}

static void read_process(struct str input, const struct fuzz_entry *entry)
{
	struct python_reader reader = { .memory.fetch = fetch, .with_lines = true };
	struct python_runtime runtime = { 0 };
	uint64_t words[PYTHON_PUBLISHED_WORDS] = { 0 };
	struct call_header header;

	image = input;
	if (input.len)
		memcpy(words, input.ptr, MIN(input.len, sizeof(words)));
	if (!python_offsets_read(words, &runtime.offsets))
		runtime.offsets = python_offsets_of(
			PYTHON_OLDEST_MINOR +
			words[0] % (PYTHON_FIRST_PUBLISHING_MINOR - PYTHON_OLDEST_MINOR));
	/* The second sample goes by what the first has found. */
	for (uint64_t wait_addr = 0; wait_addr <= 400; wait_addr += 400) {
		struct buf calls = { 0 };

		remote_memory_begin(&reader.memory, TID);
		python_read_thread(&reader, &runtime, TID, wait_addr, &calls);
		for (struct str rest = buf_str(&calls), call;
		     (call = calls_next(&rest, &header)).len;) {
			fuzz_check(header.file_offset <= header.text_len);
			fuzz_check(!str_find_char(call_text(call), '\n'));
			fuzz_check(header.kind != CALL_UNREADABLE || !rest.len);
		}
		buf_deinit(&calls);
	}
	python_runtime_deinit(&runtime);
	python_reader_deinit(&reader);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "python", "", read_process },
	{ 0 },
};
