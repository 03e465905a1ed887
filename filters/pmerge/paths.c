#include "filters/pmerge/paths.h"

#include "lib/input/input.h"

static void add_path(struct paths *paths, struct str path)
{
	if (path.len)
		vec_push(&paths->list, (char *)arena_copy_str(&paths->arena, path).ptr);
}

int paths_add_listed(struct paths *paths, const char *list, struct error *err)
{
	struct input in;
	struct str line;
	int status;

	if (input_open(&in, list, true, err) < 0)
		return -1;
	input_hold(&in);
	while ((status = input_line(&in, &line, err)) > 0) {
		/* As find -print0 writes them. */
		while (line.len)
			add_path(paths, str_split(&line, '\0'));
	}
	input_close(&in);
	return status;
}

void paths_deinit(struct paths *paths)
{
	vec_deinit(&paths->list);
	arena_deinit(&paths->arena);
}
