#include "record/inspectors/inspector.h"

#include <inttypes.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"

extern const struct inspector inspector_go;

static const struct inspector *const inspectors[] = { &inspector_go };

const struct inspector *inspector_of_file(struct str elf_file)
{
	for (size_t i = 0; i < ARRAY_LEN(inspectors); i++) {
		if (inspectors[i]->is_in_file(elf_file))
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
