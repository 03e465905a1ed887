/* Colours for terminals, many of which have only xterm's 256. */
#include "flamegraph/text/screen.h"

#define BLACK_TEXT "38;5;16"
#define CUBE_START 16
#define GREYS_START 232
#define COLOR_COUNT 256

static color indexed_color(unsigned index)
{
	static const color levels[] = { 0x00, 0x5f, 0x87, 0xaf, 0xd7, 0xff };

	if (index >= GREYS_START)
		return 0x010101 * (8 + 10 * (index - GREYS_START));
	index -= CUBE_START;
	return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

static int distance(color a, color b)
{
	int sum = 0;

	for (int channel = 0; channel < 3; channel++) {
		int difference = (int)color_channel(a, channel) - (int)color_channel(b, channel);

		sum += difference * difference;
	}
	return sum;
}

/* The first 16 follow the user's theme, and may be anything. */
static unsigned nearest_index(color c)
{
	unsigned nearest = CUBE_START;

	for (unsigned index = CUBE_START; index < COLOR_COUNT; index++) {
		if (distance(c, indexed_color(index)) < distance(c, indexed_color(nearest)))
			nearest = index;
	}
	return nearest;
}

void screen_start_fill(const struct screen *screen, struct buf *buf, color fill)
{
	if (screen->has_true_color)
		buf_printf(buf, "\033[" BLACK_TEXT ";48;2;%u;%u;%um", color_channel(fill, 0),
			   color_channel(fill, 1), color_channel(fill, 2));
	else
		buf_printf(buf, "\033[" BLACK_TEXT ";48;5;%um", nearest_index(fill));
}
