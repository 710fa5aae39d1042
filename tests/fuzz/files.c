/* Whatever one of its files holds, a command ends with no fault, no leak and no hang. */
#include "scene.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scene_play((struct bytes){data, size});
	return 0;
}
