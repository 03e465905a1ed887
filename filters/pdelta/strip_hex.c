#include "filters/pdelta/strip_hex.h"

static void add_without_hex(struct buf *buf, struct str name)
{
	for (const char *zero; (zero = str_find(name, STR("0x")));) {
		const char *digits = zero + strlen("0x"), *end = digits;

		while (end < str_end(name) && is_hex(*end))
			end++;
		buf_add(buf, str_between(name.ptr, digits));
		if (end > digits)
			buf_add(buf, STR("..."));
		name = str_between(end, str_end(name));
	}
	buf_add(buf, name);
}

int strip_hex(struct profile *profile, struct error *err)
{
	uint32_t count = strtab_count(&profile->names);
	uint32_t *name_map = xcalloc(count, sizeof(*name_map));
	struct buf text = { 0 };

	for (uint32_t name = 0; name < count; name++) {
		text.len = 0;
		add_without_hex(&text, strtab_get(&profile->names, name));
		name_map[name] = strtab_intern(&profile->names, buf_str(&text));
	}

	int status = profile_rename(profile, name_map, err);
	buf_deinit(&text);
	free(name_map);
	return status;
}
