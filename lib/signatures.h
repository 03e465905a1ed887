/* What gives away the files of other profilers, for sniff_content(). */
#pragma once

#include "lib/sniff.h"

/* CONTENT_UNKNOWN unless the head bears a signature that neither samples nor folded stacks do. */
enum content signature_of(struct str head);

/* Whether the first element is opreport's. Other XML starts as this does. */
bool signature_is_opreport_xml(struct str head);

/* Under more lines than these, JSON or markup may be a program's output among other data. */
#define SHORT_TITLE_LINES 4

/* The text from its first JSON object on, past comments and that many other lines; or nothing. */
struct str signature_find_json(struct str text, size_t others_max);

/* For what that has found. */
enum content signature_of_json(struct str json);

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
