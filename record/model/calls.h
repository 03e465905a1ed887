/*
 * The calls that an interpreter is running in a thread, as a sample carries them: innermost first,
 * each a header and then its text. They never leave this machine.
 */
#pragma once

#include "lib/base/buf.h"

enum call_kind {
	CALL_FUNCTION,
	CALL_LOOP, /* one native frame of the evaluation loop runs the functions since the last */
	CALL_WAIT, /* comes first: the text names the interpreter's lock that the thread awaits */
	CALL_UNREADABLE,  /* comes last, in place of the rest */
	CALL_UNSUPPORTED, /* comes alone: the text says why nothing can be read */
};

struct call_header {
	uint64_t stack_addr; /* for CALL_LOOP: some address in that native frame; 0 if unknown */
	uint32_t kind;
	uint32_t text_len;
	uint32_t line;        /* 0 if unknown */
	uint32_t file_offset; /* from there on, a function's text is the name of its file */
};

static inline void calls_add(struct buf *calls, struct call_header header, struct str text)
{
	header.text_len = (uint32_t)text.len;
	buf_add(calls, (struct str){ (const char *)&header, sizeof(header) });
	buf_add(calls, text);
}

/* Takes the first off the list, and returns all its bytes; or none, if the list is empty. */
static inline struct str calls_next(struct str *calls, struct call_header *header)
{
	if (!calls->len)
		return *calls;
	memcpy(header, calls->ptr, sizeof(*header));

	struct str call = str_take(*calls, sizeof(*header) + header->text_len);
	*calls = str_skip(*calls, call.len);
	return call;
}

static inline struct str call_text(struct str call)
{
	return str_skip(call, sizeof(struct call_header));
}
