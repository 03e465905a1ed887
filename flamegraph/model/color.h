/* Colours, and the backgrounds that --bgcolors names. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/error.h"

/* 0xRRGGBB */
typedef uint32_t color;

#define COLOR_NONE UINT32_MAX

/* Channel 0 is red, 1 green and 2 blue. */
static inline unsigned color_channel(color c, int channel)
{
	return c >> (16 - 8 * channel) & 0xff;
}

/* Reads "#rrggbb" or "rgb(r,g,b)". */
bool color_parse(struct str text, color *ret);

/* Adds "#rrggbb". */
void color_format(struct buf *buf, color c);

/* Goes from a to b as share goes from 0 to 1. */
color color_mix(color a, color b, double share);

bool color_is_dark(color c);

/* Flat if both are equal. */
struct background {
	color top, bottom;
};

int background_parse(const char *text, struct background *ret, struct error *err);
