/* The viewer's files, which the build embeds, as text for a <style> or a <script>. */
#pragma once

#include "flamegraph/settings.h"

void assets_add_style(struct buf *buf, enum theme theme);

/* The viewer's modules as one classic script, since browsers run no modules in SVG. */
void assets_add_script(struct buf *buf);
