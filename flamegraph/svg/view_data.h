/*
 * What the viewer needs besides the profile: settings, and each name's colour and label. It is
 * private to viewer/view-data.js, which travels in the same file, and so may change in any release.
 */
#pragma once

#include "flamegraph/model/json.h"
#include "flamegraph/svg/page.h"

/* Adds base64 text. */
void view_data_write(const struct page *page, struct buf *text);

/* As viewer/units.js takes them. The caller owns the object. */
json_t *view_data_units(const struct graph *graph, const struct units *units);
