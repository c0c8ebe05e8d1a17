"""Runs and times the peers for the Go program: worker.py MODULE...

A message, in either direction, is a line of JSON followed by the bytes of the arrays that it lists.
"""

import gc
import importlib
import itertools
import json
import os
import sys
import time

import numpy as np

from forms import OPERATORS, buffer


def receive(stream):
    line = stream.readline()
    if not line:
        return None, []
    message = json.loads(line)
    arrays = [buffer(array["shape"], array["type"]) for array in message.get("arrays", ())]
    for array in arrays:
        stream.readinto(array.reshape(-1).view(np.uint8))
    return message, arrays


def send(stream, message, arrays=()):
    message["arrays"] = [{"type": array.dtype.name, "shape": array.shape} for array in arrays]
    stream.write(json.dumps(message).encode() + b"\n")
    for array in arrays:
        stream.write(array.reshape(-1).view(np.uint8))
    stream.flush()


def results(form):
    returned = form.call()
    outputs = returned if form.outputs is None else form.outputs
    if not isinstance(outputs, (tuple, list)):
        outputs = [outputs]
    return [np.ascontiguousarray(np.asarray(output)) for output in outputs]


def nanoseconds(call, calls):
    start = time.perf_counter_ns()
    for _ in itertools.repeat(None, calls):
        call()
    return time.perf_counter_ns() - start


def settle():
    """Returns once the libraries' threads have stopped spinning, or after a second."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.0005:
            return


def main():
    # Whatever a library prints must not get into the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    versions = {}
    for name in sys.argv[1:]:
        versions |= importlib.import_module(name).VERSIONS
    gc.freeze()
    gc.disable()
    send(replies, {"versions": versions})

    forms = []
    while True:
        request, inputs = receive(sys.stdin.buffer)
        if request is None:
            return
        try:
            if request["do"] == "load":
                forms = []
                gc.collect()
                if request["operator"] in OPERATORS:
                    named = request.get("options", {}) | request.get("lists", {})
                    if "file" in request:
                        named["file"] = request["file"]
                    forms = list(OPERATORS[request["operator"]](*inputs, **named))
                send(replies, {"forms": [{"library": form.library, "form": form.name} for form in forms]})
            elif request["do"] == "run":
                send(replies, {}, results(forms[request["form"]]))
            elif request["do"] == "settle":
                settle()
                send(replies, {})
            else:
                send(replies, {"ns": nanoseconds(forms[request["form"]].call, request["calls"])})
        except Exception as error:
            send(replies, {"error": f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main()
