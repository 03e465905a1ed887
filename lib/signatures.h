/* What gives away the files of other profilers, for sniff_content(). */
#pragma once

#include "lib/sniff.h"

/* CONTENT_UNKNOWN unless the head bears a signature that neither samples nor folded stacks do. */
enum content signature_of(struct str head);

/* Whether the first element is opreport's. Other XML starts as this does. */
bool signature_is_opreport_xml(struct str head);

/* The text from its first JSON object on, past comments and a shell's prompt; empty if none. */
struct str signature_find_json(struct str text);

/* Takes "@name[" off the start of one of bpftrace's lines, and gives "@name"; empty if not there.
 */
struct str signature_cut_map_name(struct str *line);
