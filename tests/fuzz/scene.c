#include "scene.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"
#include "cli/command.h"
#include "decoder/protocol/packet.h"

enum {
	MOST_WORDS = 32
};

/* A line of scenes.tsv. With a size, only that window of the file is filled. */
struct scene {
	const char *path;
	size_t offset, size;
	struct text original;
	char *words[MOST_WORDS];
	int word_count;
};

struct scenes {
	struct text table;
	VEC(struct scene) all;
};

static struct text read_whole(const char *path)
{
	struct text text = {0};
	struct bytes contents;
	struct error err;
	scene_require(file_map(path, &contents, &err));
	text_add(&text, contents.data, contents.size);
	file_unmap(contents);
	text_terminated(&text);
	return text;
}

static struct bytes bytes_of(const struct text *text)
{
	return (struct bytes){(const uint8_t *)text->data, text->size};
}

static struct scene parse_scene(char *line)
{
	struct scene scene = {.path = strsep(&line, "\t")};
	scene.offset = strtoul(strsep(&line, "\t"), NULL, 0);
	scene.size = strtoul(strsep(&line, "\t"), NULL, 0);
	scene.original = read_whole(scene.path);
	while (line && scene.word_count < MOST_WORDS - 1)
		scene.words[scene.word_count++] = strsep(&line, "\t");
	return scene;
}

static const struct scene *scene_chosen(uint8_t choice)
{
	static struct scenes scenes;
	if (!scenes.all.count) {
		scenes.table = read_whole("scenes.tsv");
		for (char *rest = scenes.table.data; rest && *rest;)
			vec_push(&scenes.all, parse_scene(strsep(&rest, "\n")));
	}
	scene_require(scenes.all.count);
	return &scenes.all.items[choice % scenes.all.count];
}

void scene_write(const char *path, struct bytes contents)
{
	struct error err;
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	scene_require(fd >= 0 && file_write(fd, path, contents.data, contents.size, &err) &&
		      !ftruncate(fd, (off_t)contents.size));
	close(fd);
}

static void fill_window(const struct scene *scene, struct bytes contents)
{
	struct text file = {0};
	text_add(&file, scene->original.data, scene->original.size);
	scene_require(file.data && scene->offset + scene->size <= file.size);
	memset(file.data + scene->offset, PACKET_IGNORE_HEADER, scene->size);
	memcpy(file.data + scene->offset, contents.data, MIN(contents.size, scene->size));
	scene_write(scene->path, bytes_of(&file));
	text_free(&file);
}

enum status scene_play_with(uint8_t choice, struct bytes contents)
{
	struct scene scene = *scene_chosen(choice); /* a copy, since parsing reorders the words */
	if (scene.size)
		fill_window(&scene, contents);
	else
		scene_write(scene.path, contents);
	const struct command *command = command_find(scene.words[0]);
	scene_require(command);
	optind = 0; /* getopt starts afresh */
	enum status status = command_run(command, scene.word_count, scene.words);
	scene_write(scene.path, bytes_of(&scene.original));
	return status;
}

enum status scene_play(struct bytes input)
{
	return input.size
		   ? scene_play_with(input.data[0], (struct bytes){input.data + 1, input.size - 1})
		   : STATUS_DONE;
}
