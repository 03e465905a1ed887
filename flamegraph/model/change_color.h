/*
 * The colours of a differential: orange for more and blue for less, which stay apart in every
 * common kind of colour blindness. viewer/change.js does the same.
 */
#pragma once

#include "flamegraph/model/color.h"
#include "lib/analysis/change.h"

#define CHANGE_GREY 0xd4d4d4

/* Grey unless the change is clear; then deeper with its ratio, up to a doubling or a halving. */
color change_color(struct change change);
