"""Ray's part played by threads, so that everything else can be tested in seconds."""

import pickle
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext

from crawlrank.cluster import runtime

_ACTORS = {}


def _copied(value):
    return pickle.loads(pickle.dumps(value))


class ThreadActor:
    def __init__(self, kind, arguments, threads):
        self.shard, self._pool = kind(*arguments), ThreadPoolExecutor(threads)
        self.shard.take_log = list  # in one process it has been logged already
        _ACTORS[id(self)] = self

    def __reduce__(self):
        return _actor, (id(self),)

    def call(self, method, *arguments):
        arguments = _copied(arguments)
        return self._pool.submit(lambda: _copied(getattr(self.shard, method)(*arguments)))

    def kill(self):
        self._pool.shutdown(wait=False)


def _actor(number):
    return _ACTORS[number]


class Threads:
    def cores_by_node(self):
        return {"here": 2}

    def run_on(self, node, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def spread(self, count):
        return ["here"] * count

    def start_actor(self, node, kind, arguments, *, threads, restarts):
        return ThreadActor(kind, arguments, threads)


def stand_in_for_ray(monkeypatch):
    monkeypatch.setattr(runtime, "connected", lambda address: nullcontext(Threads()))
