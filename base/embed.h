/* A file of the tree as a string in the program. The Makefile must make the object depend on it. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name                \
		":\n.incbin \"" path "\"\n.byte 0\n.popsection");

#endif
