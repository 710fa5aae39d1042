/* ETMv4 and ETE packets in words. */
#ifndef OUTPUT_DUMP_PACKET_TEXT_H
#define OUTPUT_DUMP_PACKET_TEXT_H

#include "base/text.h"
#include "decoder/protocol/packet.h"

/* The packet that the parser has just read: its name, then what it says. */
void packet_text_add(const struct packet_parser *, const struct packet *, struct text *);

#endif
