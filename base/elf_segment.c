#include "base/elf_segment.h"

uint64_t elf_segment_padding(Elf *elf, uint64_t offset, uint64_t size)
{
	uint64_t padding = size;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
		    header.sh_type != SHT_NOBITS && header.sh_size &&
		    header.sh_offset - offset < padding)
			padding = header.sh_offset - offset;
	}
	return padding < size ? padding : 0;
}
