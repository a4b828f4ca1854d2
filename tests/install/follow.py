"""Follows the examples of a manual page, which comes as mandoc's HTML on standard input.

A block that starts with a comment that names a file is saved as that file. The commands, which
start with "$ ", run in one shell in the current folder. They and what they print go to standard
output.

It fails if a command does, or if the page shows a title, a sentence or the names of a table's
columns that the command has not printed. Figures and the rows of tables may differ, and "..."
stands for anything.
"""
import contextlib
import html
import os
import re
import signal
import subprocess
import sys
import tempfile

FIGURE = r"[-+]?\d+(\.\d+)?(e[-+]\d+)?%?( (ns|us|ms|s|B|KiB|MiB|GiB)\b)?"
SHOWN_HOST = "node1"

# Whether a table has these depends on which rows come first, and so on the machine's load.
OPTIONAL_COLUMNS = {"inside", "+/-"}

# Whether these are printed depends on the load too, or on what the kernel lets this user sample.
OPTIONAL_WORDS = "|".join([r"^Caveat:[^.]*\.$", r"^.*clamped(.|\n)*?\.$",
                           r", and are not steady[^.]*\.$", r" outside the kernel$"])


class Example:
    def __init__(self, command):
        self.command = command
        self.shown = []


def examples_of(block):
    examples = []
    for line in block.splitlines():
        if line.startswith("$ "):
            examples.append(Example(line[2:]))
        elif examples[-1].command.endswith("\\"):
            examples[-1].command += "\n" + line
        elif line.startswith("> "):
            examples[-1].command += "\n" + line[2:]
        else:
            examples[-1].shown.append(line)
    return examples


def read_page(page):
    examples = []
    for block in re.findall(r"<pre>\n?(.*?)</pre>", page, re.S):
        text = html.unescape(block.replace("<br/>\n", "")) + "\n"
        name = re.match(r"(?:#|!|//) (\S+)\n", text)
        if name:
            with open(name[1], "w") as file:
                file.write(text)
        elif text.startswith("$ "):
            examples += examples_of(text)
    return examples


def run(examples, folder):
    """Leaves the output of each command in a file of the folder. Returns the shell's status."""
    script = "".join(f"{{ {example.command}\n}} >{folder}/{number} 2>&1\n"
                     for number, example in enumerate(examples))
    shell = subprocess.Popen(["bash", "-e", "-c", script], stdin=subprocess.DEVNULL,
                             start_new_session=True)
    try:
        return shell.wait(timeout=300)
    finally:
        # A failure can leave a command running in the background.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)


def without_figures(text):
    text = re.sub(r"\([^()]*\d[^()]*\)", "", text)
    return " ".join(re.sub(FIGURE, "#", text).split())


def pattern_of(shown):
    parts = [re.escape(part.strip()) for part in shown.split("...")]
    return ".*".join(parts).replace(re.escape(without_figures(SHOWN_HOST)), r"\S+")


def has_sentence(printed, shown):
    """The page may break a long line, and the command may say more before its full stop."""
    return re.search(pattern_of(without_figures(shown).rstrip(".")), without_figures(printed))


def columns_of(line):
    return " ".join(word for word in line.split() if word not in OPTIONAL_COLUMNS)


def has_columns(printed, shown):
    return columns_of(shown) in map(columns_of, printed.splitlines())


def sentences_and_columns(shown):
    """A table is indented below its title. One that is too wide for the page goes on in another
    part, and "..." then joins the two lines of columns."""
    sentences, columns = [], []
    follows_title = in_table = False
    for line in re.sub(OPTIONAL_WORDS, "", "\n".join(shown), flags=re.M).splitlines():
        is_indented = line.startswith(" ")
        in_table = is_indented and (in_table or follows_title)
        if not in_table:
            sentences.append(line)
        elif follows_title:
            columns.append(line)
        elif columns[-1].endswith("...") and line.lstrip().startswith("..."):
            columns[-1] = columns[-1].removesuffix("...") + line.replace("...", "", 1)
        follows_title = bool(line) and not is_indented
    return sentences, columns


def missing_lines(shown, printed):
    sentences, columns = sentences_and_columns(shown)
    return ([line for line in sentences if not has_sentence(printed, line)] +
            [line for line in columns if not has_columns(printed, line)])


def main():
    examples = read_page(sys.stdin.read())
    faults = [] if examples else ["the page has no commands"]
    with tempfile.TemporaryDirectory() as folder:
        status = run(examples, folder)
        started = len(os.listdir(folder))
        for number, example in enumerate(examples[:started]):
            with open(f"{folder}/{number}", errors="replace") as file:
                printed = file.read()
            print(f"$ {example.command}\n{printed}", end="")
            if status and number == started - 1:
                faults.append(f"'{example.command}' exited with {status}:\n{printed}")
            elif missing := "\n".join(missing_lines(example.shown, printed)):
                faults.append(f"the page shows\n{missing}\n"
                              f"but '{example.command}' printed\n{printed}")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
