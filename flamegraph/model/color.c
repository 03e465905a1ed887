#include "flamegraph/model/color.h"

static bool parse_channels(struct str text, color *ret)
{
	*ret = 0;
	for (int channel = 0; channel < 3; channel++) {
		uint64_t value;

		if (!str_to_u64(str_trim(str_split(&text, ',')), &value) || value > 0xff)
			return false;
		*ret = *ret << 8 | (color)value;
	}
	return !text.len;
}

bool color_parse(struct str text, color *ret)
{
	uint64_t value;

	if (str_cut_prefix(&text, STR("rgb(")))
		return str_cut_suffix(&text, STR(")")) && parse_channels(text, ret);
	if (!str_cut_prefix(&text, STR("#")) || text.len != 6 || !str_hex_to_u64(text, &value))
		return false;
	*ret = (color)value;
	return true;
}

void color_format(struct buf *buf, color c)
{
	buf_add_char(buf, '#');
	for (int shift = 20; shift >= 0; shift -= 4)
		buf_add_char(buf, "0123456789abcdef"[c >> shift & 0xf]);
}

color color_mix(color a, color b, double share)
{
	color mixed = 0;

	for (int channel = 0; channel < 3; channel++) {
		double from = color_channel(a, channel), to = color_channel(b, channel);

		mixed = mixed << 8 | (color)(from + (to - from) * share + 0.5);
	}
	return mixed;
}

bool color_is_dark(color c)
{
	/* Luma, by the weights of ITU-R BT.601. */
	return 299 * color_channel(c, 0) + 587 * color_channel(c, 1) + 114 * color_channel(c, 2) <
	       128 * 1000;
}

int background_parse(const char *text, struct background *ret, struct error *err)
{
	static const struct {
		const char *name;
		struct background background;
	} gradients[] = {
		{ "yellow", { 0xeeeeee, 0xeeeeb0 } }, { "blue", { 0xeeeeee, 0xe0e0ff } },
		{ "green", { 0xeef2ee, 0xe0ffe0 } },  { "grey", { 0xf8f8f8, 0xe8e8e8 } },
		{ "gray", { 0xf8f8f8, 0xe8e8e8 } },
	};

	for (size_t i = 0; i < ARRAY_LEN(gradients); i++) {
		if (strcmp(text, gradients[i].name) == 0) {
			*ret = gradients[i].background;
			return 0;
		}
	}
	if (!color_parse(str_from(text), &ret->top))
		return error_set(err, "expected yellow, blue, green, grey or #rrggbb");
	ret->bottom = ret->top;
	return 0;
}
