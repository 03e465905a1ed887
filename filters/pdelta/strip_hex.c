#include "filters/pdelta/strip_hex.h"

#include "lib/analysis/rename.h"

static bool add_without_hex(const void *context, uint32_t id, struct str name, struct buf *buf)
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
	return true;
}

int strip_hex(struct profile *profile, struct error *err)
{
	return rename_frames(profile, add_without_hex, NULL, err);
}
