"""signals.py [WORD...]: runs ./signals after these words, and checks what reaches it."""
import ctypes
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from signal import (SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGRTMAX, SIGRTMIN, SIGSEGV, SIGSTOP,
                    SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGWINCH, SIGXFSZ, SIG_BLOCK, SIG_DFL, SIG_IGN,
                    pthread_sigmask, signal, sigpending, valid_signals)

PREFIX = sys.argv[1:]
MARK = SIGRTMAX - 1
libc = ctypes.CDLL(None)
# A shell starts its background jobs with some ignored, and Python ignores others.
for inherited in SIGINT, SIGQUIT, SIGHUP, SIGPIPE, SIGXFSZ:
    signal(inherited, SIG_DFL)


def expect(what, wanted, got):
    if wanted != got:
        sys.exit(f"FAIL: {' '.join(PREFIX)}: {what}: wanted {wanted}, got {got}")


def eventually(what, is_true):
    for _ in range(2000):
        if is_true():
            return
        time.sleep(0.01)
    expect(what, True, False)


def state(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def children(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], stdout=subprocess.PIPE)
    return [int(word) for word in found.stdout.split()]


class Output:
    def __init__(self, fd):
        self.fd, self.text = fd, ""

    def until(self, pattern, what="the output"):
        """What is printed between angle brackets, up to the first match, and that match."""
        while not (found := re.search(f"<{pattern}>", self.text)):
            is_readable = select.select([self.fd], [], [], 20)[0]
            more = os.read(self.fd, 4096) if is_readable else b""
            if not more:
                expect(what, pattern, self.text)
            self.text += more.decode()
        before, self.text = self.text[: found.start()], self.text[found.end() :]
        return re.findall("<([^<>]*)>", before), found

    def ready(self):
        return int(self.until(r"ready (\d+)")[1][1])

    def check(self, what, pid, wanted):
        """Signals are passed on in order, so a repeat would come before the mark."""
        got = [self.until("([^<>]*)", what)[1][1] for _ in wanted]
        os.kill(pid, MARK)
        expect(what, sorted(map(str, wanted)), sorted(got + self.until(MARK, what)[0]))


def start(*arguments):
    process = subprocess.Popen(PREFIX + ["./signals", *arguments], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, preexec_fn=os.setpgrp)
    output = Output(process.stdout.fileno())
    return process, output, output.ready()


def from_processes(*arguments):
    process, output, command = start(*arguments)
    pid = process.pid
    every = sorted(valid_signals() - {SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, MARK})
    for send in os.kill, os.killpg:
        for number in every:
            send(pid, number)
        output.check(send.__name__, pid, [int(number) for number in every])

    for send in [os.kill, os.killpg] * 20:
        send(pid, SIGRTMIN)
    output.check("real-time signals", pid, [int(SIGRTMIN)] * 40)
    for value in range(100):
        libc.sigqueue(pid, SIGRTMIN, ctypes.c_void_p(value))
    for value in range(100):
        expect("the order of values", [], output.until(f"{int(SIGRTMIN)}={value}")[0])

    # As Slurm does. All are stopped, so that the test needs no luck with the scheduler.
    job = [pid] + children(pid)
    for order in job, job[::-1]:
        for number in SIGSTOP, SIGUSR1, SIGCONT:
            for member in order:
                os.kill(member, number)
        output.check("signals to each process", pid, [int(SIGUSR1), int(SIGCONT)])

    # A SIGCONT can miss us, since stopping ourselves discards it. The next one must still count.
    os.kill(command, SIGSTOP)
    os.waitpid(pid, os.WUNTRACED)
    for member in job[1:] or job:
        os.kill(member, SIGCONT)
    output.check("continuing the others", pid, [int(SIGCONT)])

    for stopped, number, send, continued in ((pid, SIGTSTP, os.kill, pid), (pid, SIGTTIN, os.killpg, pid),
                                             (command, SIGSTOP, os.kill, command)):
        send(stopped, number)
        expect("a stop", number, os.WSTOPSIG(os.waitpid(pid, os.WUNTRACED)[1]))
        expect("the command's state", "T", state(command))
        send(continued, SIGCONT)
        output.check("continuing", pid, [int(SIGCONT)])

    process.kill()
    process.wait()
    eventually("SIGKILL ends them all", lambda: all(state(member) == "Z" for member in job))


def from_a_terminal(*arguments):
    shell, terminal = pty.fork()
    if not shell:
        os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], dict(os.environ, HISTFILE=""))
    output = Output(terminal)
    os.write(terminal, f"stty -echo noflsh; {' '.join(PREFIX)} ./signals {' '.join(arguments)}\n".encode())
    command = output.ready()
    pid = children(shell)[0]
    os.write(terminal, b"one\n")
    output.until("one")
    os.write(terminal, b"\x03\x1c")
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
    output.check("keys and a new size", pid, [int(SIGINT), int(SIGQUIT), int(SIGWINCH)])

    os.write(terminal, b"\x1a")
    eventually("the shell gets the terminal", lambda: os.tcgetpgrp(terminal) == shell)
    expect("the command after Ctrl-Z", "T", state(command))
    os.write(terminal, b"fg; printf '\\074status %d\\076' $?\n")
    output.check("fg", pid, [int(SIGCONT)])
    os.write(terminal, b"two\nend\n")
    expect("reading after fg", ["two"], output.until("status 7")[0])
    os.close(terminal)
    os.waitpid(shell, 0)


def hang_up():
    reader, writer = os.pipe()
    held_open = os.pipe()
    pid, terminal = pty.fork()
    if not pid:
        os.dup2(held_open[0], 0)
        os.dup2(writer, 1)
        os.execvp((PREFIX + ["./signals"])[0], PREFIX + ["./signals"])
    output = Output(reader)
    output.ready()
    os.close(terminal)
    output.check("a hang-up", pid, [int(SIGHUP), int(SIGCONT)])
    os.close(held_open[1])
    expect("the status", 7, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def inherited_state():
    def prepare():
        signal(SIGCHLD, SIG_IGN)
        signal(SIGINT, SIG_IGN)
        pthread_sigmask(SIG_BLOCK, [SIGUSR1, SIGRTMIN])

    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    expect("the mask and what is ignored",
           *(subprocess.check_output(words + command, preexec_fn=prepare) for words in ([], PREFIX)))
    for number in SIGINT, SIGKILL, SIGSEGV, SIGPIPE, SIGRTMIN:
        ended = subprocess.run(PREFIX + ["sh", "-c", f"kill -{int(number)} $$"])
        expect("death by a signal", -number, ended.returncode)


def to_the_parent():
    pthread_sigmask(SIG_BLOCK, [SIGUSR1])
    ended = subprocess.run(PREFIX + ["sh", "-c", "kill -USR1 $PPID"])
    expect("a signal to the parent", (0, True), (ended.returncode, SIGUSR1 in sigpending()))


from_processes()
from_processes("group")
from_a_terminal()
from_a_terminal("group")
hang_up()
inherited_state()
to_the_parent()
