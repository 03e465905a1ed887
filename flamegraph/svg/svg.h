/* The parts of the SVG picture. svg.c makes a document of them. */
#pragma once

#include "flamegraph/svg/page.h"
#include "lib/io/output.h"

struct svg {
	const struct page *page;
	struct buf xml; /* in UTF-8; add to it, and call svg_drain() now and then */
	struct buf scratch;
	struct output *out;
};

/* The <svg> element with no data and no script, for a page to hold. */
void svg_write_picture(const struct page *page, struct output *out);

void svg_drain(struct svg *svg);

/* The style sheet and the background. */
void svg_add_theme(struct svg *svg);

/* The boxes, and what stands in for those that are too thin or too high. */
void svg_add_frames(struct svg *svg);

/* The header and the footer. */
void svg_add_margins(struct svg *svg);
