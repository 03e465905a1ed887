/* expat, with the 64-bit positions of version 2.9, which deprecates the others. */
#pragma once

#include <expat.h>
#include <stdint.h>

#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64(parser) ((uint64_t)XML_GetCurrentLineNumber(parser))
#define XML_GetCurrentColumnNumber64(parser) ((uint64_t)XML_GetCurrentColumnNumber(parser))
#define XML_GetCurrentByteIndex64(parser) ((int64_t)XML_GetCurrentByteIndex(parser))
#endif
