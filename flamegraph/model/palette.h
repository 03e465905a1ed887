/* The palettes of --colors: each gives a frame a family of colours, and its name picks one. */
#pragma once

#include "flamegraph/model/names.h"
#include "flamegraph/model/settings.h"

struct palette {
	const char *name;
	const char *background; /* as for --bgcolors; NULL for the theme's own */
	/* Either one family for all frames, or a choice. */
	const struct family *family;
	const struct family *(*choose)(const struct name *name);
	/* Frames that follow a "--" are wakers, with or without the mark. */
	bool has_waker_chains;
};

/* It tells the kinds of frames apart, so it is the one with a legend. */
extern const struct palette palette_default;

/* The chosen palette, but that the default has other colours for a profile of memory. */
const struct palette *palette_for(const struct palette *chosen, const struct meta *meta);

int palette_find(const char *name, const struct palette **ret, struct error *err);

/* The seed matters only to SHADE_AT_RANDOM. */
color palette_color(const struct palette *palette, const struct name *name, enum shading shading,
		    uint64_t seed);

/* The middle shade of a kind in a default palette. */
color palette_legend_color(const struct palette *palette, enum name_kind kind);

/* For --colordiffusion: the larger the share, from 0 to 1, the redder. */
color palette_heat(double share);
