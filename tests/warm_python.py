"""Runs Python code in a fork of a process that has h5py imported, for a tenth of a start's cost.

    warm_python.py --serve SOCKET                     serves until its standard input ends
    warm_python.py SOCKET -c CODE|SCRIPT [ARGUMENT...]

The code has the caller's standard streams, folder, umask and environment, and gives it its status.
It is not the caller's child, so this is for making and checking files, not for a program under
test. Where there is no server, or it started under other settings, a new Python runs the code.
"""
import _socket  # the module socket takes longer to import than all the rest of a caller
import marshal
import os
import sys

READ_AT_START = ("HDF5_", "LD_", "PYTHON", "LC_", "LANG")
STREAMS = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
REQUEST_BYTES = 1 << 18


def settings():
    variables = {name: value for name, value in os.environ.items()
                 if name.startswith(READ_AT_START)}
    return sys.executable, variables


def call(path, arguments):
    server = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    request = settings(), os.getcwd(), os.umask(0), dict(os.environ), arguments
    os.umask(request[2])

    answer = b"refused"
    if server.connect_ex(path) == 0:
        server.sendmsg([marshal.dumps(request)],
                       [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, STREAMS)])
        answer = server.recv(16)

    if answer == b"refused":
        os.execv(sys.executable, [sys.executable, "-B", *arguments])
    status = int(answer)
    os._exit(status if status >= 0 else 128 - status)


def take_over(streams, folder, umask, environment):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)

    os.chdir(folder)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)


def answer(caller):
    """Returns the caller's arguments in a new process. This one tells the caller how that ends."""
    request, streams, _, _ = socket.recv_fds(caller, REQUEST_BYTES, 3)
    wanted, *surroundings, arguments = marshal.loads(request)
    if wanted != settings():
        caller.send(b"refused")
        os._exit(0)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if os.fork() == 0:
        caller.close()
        take_over(streams, *surroundings)
        return arguments

    caller.send(b"%d" % os.waitstatus_to_exitcode(os.wait()[1]))
    os._exit(0)


def serve(path):
    """Returns once for each caller, in a process of its own, with the caller's arguments."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(path)
        listener.listen()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        gc.freeze()

        while 0 not in select.select([0, listener], [], [])[0]:
            with listener.accept()[0] as caller:
                if os.fork() == 0:
                    return answer(caller)
    sys.exit()


def run(arguments):
    """As Python itself would."""
    main = sys.modules["__main__"] = type(sys)("__main__")
    if arguments[0] == "-c":
        name, source, sys.argv = "<string>", arguments[1], ["-c", *arguments[2:]]
        sys.path[0] = ""
    else:
        name = main.__file__ = os.path.abspath(arguments[0])
        with open(name, "rb") as script:
            source, sys.argv = script.read(), arguments
        sys.path[0] = os.path.dirname(name)

    exec(compile(source, name, "exec"), vars(main))  # noqa: S102

    # What the code has left open is closed, but the libraries' modules are not taken apart.
    atexit._run_exitfuncs()
    vars(main).clear()
    gc.collect()
    sys.stdout.flush()
    ctypes.CDLL(None).exit(0)


if sys.argv[1] != "--serve":
    call(sys.argv[1], sys.argv[2:])
else:
    import atexit
    import ctypes
    import gc
    import select
    import signal
    import socket

    import h5py  # noqa: F401
    run(serve(sys.argv[2]))
