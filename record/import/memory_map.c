#include "record/import/memory_map.h"

#include <inttypes.h>

#include "lib/base/diag.h"
#include "record/os/proc_maps.h"

const char *memory_map_add(struct session *session, struct str text, const struct data_file *file)
{
	struct str build = STR("");
	struct buf path = { 0 };
	const char *comm = NULL;

	if (!str_ends_with(text, STR("\n")))
		diag_warn("%s: offset %#" PRIx64
			  ": the memory map is cut short, so frames may have no names",
			  file->name, file->offset);
	while (text.len) {
		struct str line = str_trim(str_split(&text, '\n'));
		struct maps_line parsed;

		if (str_cut_prefix(&line, STR("build="))) {
			build = line;
			continue;
		}
		if (!proc_maps_next(&line, &parsed) || !parsed.is_executable)
			continue;
		path.len = 0;
		if (build.len && str_cut_prefix(&parsed.map.path, STR("$build")))
			buf_add(&path, build);
		buf_add(&path, parsed.map.path);
		parsed.map.path = buf_str(&path);
		session_handle(session, &(struct event){ .kind = EVENT_MAP, .map = parsed.map });

		struct str name = module_program_name(parsed.map.path);
		if (name.len && !comm)
			comm = session_keep_comm(session, name);
	}
	buf_deinit(&path);
	return comm;
}
