/* What gives away the files of other profilers, for detect_content(). */
#pragma once

#include "lib/input/detect.h"

/*
 * CONTENT_UNKNOWN unless the head bears a signature that neither samples nor folded stacks do. If
 * it has samples, JSON counts only at its start.
 */
enum content signature_of(struct str head, bool has_samples);

/* Whether the first element is opreport's. Other XML starts as this does. */
bool signature_is_opreport_xml(struct str head);

/* The text from the first line that starts a JSON object; or nothing. */
struct str signature_find_json(struct str text);

/* Takes "@name[" off the start of one of bpftrace's lines, and gives "@name"; empty if not there.
 */
struct str signature_cut_map_name(struct str *line);

enum bcc_tool {
	BCC_NONE,
	BCC_PROFILE,
	BCC_OFFCPUTIME,
	BCC_OFFWAKETIME,
	BCC_WAKEUPTIME,
	BCC_STACKCOUNT,
};

/* The tool whose output starts with this line. */
enum bcc_tool signature_of_bcc_heading(struct str line);

/* Heap profiles in text, which prec -i reads. */
bool signature_is_gperftools_heap(struct str head);
bool signature_is_jemalloc_heap(struct str head);
