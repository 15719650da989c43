"""Builds V8's and speedscope's profiles, as values for json.dumps()."""


def v8_node(id, name, children=(), url="file:///srv/app.js", line=3, **more):
    frame = {"functionName": name, "scriptId": "7", "url": url, "lineNumber": line, "columnNumber": 1}
    return {"id": id, "callFrame": frame, "children": list(children), **more}


def v8_profile(nodes, samples, deltas, start=5000, last=1000):
    end = start + sum(deltas) + last
    return {"nodes": nodes, "startTime": start, "endTime": end, "samples": samples, "timeDeltas": deltas}


def speedscope(frames, *profiles):
    """A frame is its name, or a whole one."""
    shared = {"frames": [{"name": frame} if isinstance(frame, str) else frame for frame in frames]}
    return {"$schema": "https://www.speedscope.app/file-format-schema.json", "profiles": profiles, "shared": shared}


def sampled(samples, weights, unit="seconds", name="main"):
    return {"type": "sampled", "name": name, "unit": unit, "samples": samples, "weights": weights}


def evented(steps, unit="milliseconds", name="main"):
    """The steps are words such as O2@1.5, which opens frame 2 at 1.5."""
    events = [{"type": step[0], "frame": int(step[1]), "at": float(step[3:])} for step in steps.split()]
    return {"type": "evented", "name": name, "unit": unit, "events": events}
