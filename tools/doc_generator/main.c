#include "doc_generator.h"

static const struct {
	const char *suffix;
	void (*describe)(struct text *);
} forms[] = {{"1", describe_man}, {"bash", describe_bash}, {"zsh", describe_zsh}};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < COUNT_OF(forms); i++) {
		if (!strcmp(argv[1], forms[i].suffix)) {
			struct text out = {0};
			forms[i].describe(&out);
			return (int)message_output(&out);
		}
	}
	message_say("usage: describe 1|bash|zsh");
	return STATUS_FAILED;
}
