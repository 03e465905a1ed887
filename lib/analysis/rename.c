#include "lib/analysis/rename.h"

uint32_t *rename_map(struct strtab *names, name_rewriter *rewrite, const void *context)
{
	uint32_t count = strtab_count(names);
	uint32_t *name_map = xcalloc(count, sizeof(*name_map));
	struct buf text = { 0 };

	for (uint32_t id = 0; id < count; id++) {
		text.len = 0;
		name_map[id] = rewrite(context, id, strtab_get(names, id), &text)
				       ? strtab_intern(names, buf_str(&text))
				       : id;
	}
	buf_deinit(&text);
	return name_map;
}

int rename_frames(struct profile *profile, name_rewriter *rewrite, const void *context,
		  struct error *err)
{
	uint32_t *name_map = rename_map(&profile->names, rewrite, context);
	int status = profile_rename(profile, name_map, err);

	free(name_map);
	return status;
}
