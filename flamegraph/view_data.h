/*
 * What the viewer needs besides the profile: settings, and each name's colour and label. It is
 * private to viewer/view-data.js, which travels in the same file, and so may change in any release.
 */
#pragma once

#include "flamegraph/page.h"

/* Adds base64 text. */
void view_data_write(const struct page *page, struct buf *text);
