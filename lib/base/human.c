#include "lib/base/human.h"

void human_count(struct buf *buf, uint64_t count)
{
	uint64_t scale = 1;

	while (count / scale >= 1000)
		scale *= 1000;
	buf_add_u64(buf, count / scale);
	for (scale /= 1000; scale; scale /= 1000) {
		buf_add_char(buf, ',');
		buf_add_padded(buf, count / scale % 1000, 3);
	}
}

void human_duration(struct buf *buf, double ns)
{
	static const char *const units[] = { "ns", "\u00b5s", "ms", "s" };
	size_t unit = 0;

	for (; ns >= 999.5 && unit + 1 < ARRAY_LEN(units); unit++)
		ns /= 1000;
	if (unit == 0 || ns >= 99.95)
		human_count(buf, (uint64_t)(ns + 0.5));
	else
		buf_printf(buf, "%.*f", ns >= 9.995 ? 1 : 2, ns);
	buf_printf(buf, " %s", units[unit]);
}
