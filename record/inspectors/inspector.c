#include "record/inspectors/inspector.h"

#include <inttypes.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"

extern const struct inspector inspector_go, inspector_python;

static const struct inspector *const inspectors[] = { &inspector_go, &inspector_python };

const struct inspector *inspector_of_file(struct str elf_file)
{
	for (size_t i = 0; i < ARRAY_LEN(inspectors); i++) {
		if (inspectors[i]->is_in_file && inspectors[i]->is_in_file(elf_file))
			return inspectors[i];
	}
	return NULL;
}

const struct inspector *inspector_of_program(uint32_t tid)
{
	char *path = xasprintf("/proc/%" PRIu32 "/exe", tid);
	int fd = open_regular_file(path);
	struct str file = fd < 0 ? STR("") : elf_view_map(fd);
	const struct inspector *inspector = inspector_of_file(file);

	elf_view_unmap(file);
	if (fd >= 0)
		close(fd);
	free(path);
	return inspector;
}

void call_reader_init(struct call_reader *reader, const struct settings *settings)
{
	for (size_t i = 0; settings->interpreter && i < ARRAY_LEN(inspectors); i++) {
		const struct inspector *inspector = inspectors[i];

		if (inspector->interpreter &&
		    strcmp(inspector->interpreter, settings->interpreter) == 0)
			*reader = (struct call_reader){ inspector, inspector->create(settings) };
	}
}

void call_reader_deinit(struct call_reader *reader)
{
	if (reader->inspector)
		reader->inspector->destroy(reader->state);
}

void call_reader_read(struct call_reader *reader, uint32_t pid, uint32_t tid, uint64_t wait_addr,
		      struct buf *calls)
{
	calls->len = 0;
	if (reader->inspector)
		reader->inspector->read_calls(reader->state, pid, tid, wait_addr, calls);
}
