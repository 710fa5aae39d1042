"""Reads what `etmdecode calls` prints."""
import json

import support


def call_lines(fixture, *arguments, tid=None, **options):
    """The function column, with its indentation. What follows about a crash is left out."""
    printed = support.etmdecode("calls", *support.inputs(fixture), *arguments, **options).stdout
    heading, *lines = printed.split("# the trace of ")[0].splitlines()
    column = heading.index("function")
    return [line if line.startswith("#") else line[column:] for line in lines
            if tid is None or line.split()[1] == str(tid)]


def json_lines(fixture, *arguments):
    printed = support.etmdecode("calls", "--json", *support.inputs(fixture), *arguments).stdout
    return [json.loads(line) for line in printed.splitlines()]


def outline(fixture, names, *arguments, **options):
    """Each call of the named functions, indented by how many of them it runs within."""
    result, depths = [], []
    for line in call_lines(fixture, *arguments, **options):
        depth, words = len(line) - len(line.lstrip()), line.split()
        depths = [outer for outer in depths if outer < depth]
        if words[0] in names:
            result.append("  " * len(depths) + words[0])
            depths.append(depth)
    return result


def indented(text):
    """The lines of an indented block, less the margin."""
    lines = [line for line in text.splitlines() if line.strip()]
    margin = min(len(line) - len(line.lstrip()) for line in lines)
    return [line[margin:] for line in lines]


def folded(fixture, *arguments):
    printed = support.etmdecode("export", "--format=folded", *support.inputs(fixture), *arguments)
    return {stack: int(count) for stack, count in
            (line.rsplit(" ", 1) for line in printed.stdout.splitlines())}
