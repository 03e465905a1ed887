/* The parts of the HTML report. flamegraph/html/html.c makes a document of them. */
#pragma once

#include "flamegraph/svg/view_data.h"

/* --title; or else the profiled command, which tells one browser tab from another. */
struct str report_title(const struct page *page);

/* Adds the table of the top functions, for readers with no scripts. */
void report_add_table(struct buf *html, const struct graph *graph);

/*
 * Adds base64 text with what the script needs besides the profile and view_data_write(). It is
 * private to profile.js, which travels in the same file. `asked` gives the first view.
 */
void report_data_write(const struct page *page, const struct settings *asked, struct buf *text);

/* A list of [term, text] about a recording. The caller owns it. */
json_t *report_facts(const struct graph *graph, const struct overview *overview);

/* For each file that the frames name, its lines around those positions. The caller owns it. */
json_t *report_excerpts(const struct graph *graph);

void report_add_style(struct buf *html);
void report_add_script(struct buf *html);
