#include "flamegraph/model/format.h"

static const struct format *const formats[] = { &format_svg, &format_html, &format_text };

int format_find(const char *name, const struct format **ret, struct error *err)
{
	const char *choices[ARRAY_LEN(formats) + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		choices[i] = formats[i]->name;

	int choice = option_choose(name, choices, err);
	if (choice < 0)
		return -1;
	*ret = formats[choice];
	return 0;
}
