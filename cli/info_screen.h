/* What `info` shows to people: about one screen, with long lists cut. */
#ifndef CLI_INFO_SCREEN_H
#define CLI_INFO_SCREEN_H

#include "output/info/info.h"

void info_screen(const struct info *, struct text *);

#endif
