"""A harness with no LangChain. A job is Python source, run in the agent's module."""

import importlib
import os
import sys


class Harness:
    def __init__(self, settings):
        self.agent = None

    def load(self):
        sys.path.insert(0, os.getcwd())
        self.agent = importlib.import_module("agent")

    def warm(self):
        pass

    def run(self, job, channel):
        if self.agent is None:
            if "plant" in job:
                with open(job["plant"], "a") as file:
                    file.write(" planted")
            self.load()
            channel.settle()
        scope = vars(self.agent)
        scope.update(channel=channel, say=lambda value: channel.emit({"event": "reply", "text": value}))
        exec(job["code"], scope)
        return {"event": "end", "status": "completed"}
