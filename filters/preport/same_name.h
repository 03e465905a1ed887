/* Rows that would look alike once their names are shortened. */
#pragma once

#include "filters/preport/report.h"

/*
 * For each group, the end of its key from where it differs from those that look the same in that
 * many columns; empty if none does. The caller frees the array.
 */
struct str *same_name_find_differences(const struct report *report, size_t columns);
