"""The warm parent: it imports the libraries once and forks a worker on request. It never sees code or data."""

import gc
import importlib
import os
import socket
import warnings

from pandas_mcp_core.sandbox.channel import Channel, ChannelClosedError
from pandas_mcp_core.sandbox.worker.life import Libraries, live, take_standard_input


def main() -> None:
    """Serve until the supervisor goes. The kernel then ends every worker along with this process."""
    control = Channel(socket.socket(fileno=take_standard_input()), trusted=True)
    gc.disable()
    libraries = Libraries()
    _warm_up(libraries)
    # A collection in a worker would otherwise touch, and so copy, every page of the libraries' objects.
    gc.freeze()
    gc.enable()
    try:
        while True:
            request, descriptors = control.receive()
            if "reap" in request:
                control.send({"status": os.waitstatus_to_exitcode(os.waitpid(request["reap"], 0)[1])})
            else:
                control.send({"pid": _fork(control, libraries, *descriptors)})
    except ChannelClosedError:
        os._exit(0)


def _fork(control: Channel, libraries: Libraries, channel: int, printed: int) -> int:
    with warnings.catch_warnings():
        # The only other threads are the idle ones of the BLAS and the allocator, which both prepare for a fork.
        warnings.simplefilter("ignore", DeprecationWarning)
        pid = os.fork()
    if pid == 0:
        control.close()
        os.dup2(printed, 1)
        os.dup2(printed, 2)
        os.close(printed)
        live(channel, libraries)
    os.close(channel)
    os.close(printed)
    return pid


def _warm_up(libraries: Libraries) -> None:
    """Do once what every worker would do on first use. Nothing here may start a thread pool: none survives a fork."""
    assert libraries.jobs
    for module in (
        "concurrent.futures.thread",
        "numpy.rec",
        "pandas.core.methods.to_dict",
        "pandas.core.reshape.reshape",
        "pandas.io.formats.csvs",
        "pandas.io.formats.string",
        "pyarrow.pandas_compat",
        "pyarrow.parquet",
        "pyarrow.vendored.version",
        "python_calamine",
        "matplotlib.pyplot",
        "pandas.plotting._matplotlib",
        "pandas_mcp_core.sandbox.worker.backend",
    ):
        try:
            importlib.import_module(module)
        except ImportError:
            # Some are private to one version of a library. Missing one costs a worker only time.
            continue
    libraries.rehearse()
