/* Pieces of well-formed XML, out of any bytes. */
#pragma once

#include "lib/base/buf.h"

/* Adds character data, as utf8_add_printable() shows it: on one line. */
void xml_add_text(struct buf *buf, struct str text);

/* Adds ` name="value"`. The name must be a valid one. */
void xml_add_attribute(struct buf *buf, const char *name, struct str value);

/* Adds ` name="12.5"`, rounded to two places. The number is not negative. */
void xml_add_number(struct buf *buf, const char *name, double number);

/* Adds the number alone. */
void xml_add_decimal(struct buf *buf, double number);

void xml_add_comment(struct buf *buf, struct str text);

/* Adds XML that is in UTF-8, with a character reference for all that is not ASCII. */
void xml_add_as_ascii(struct buf *buf, struct str xml);
