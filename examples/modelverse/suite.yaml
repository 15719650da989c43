# The Modelverse's eight kernel configurations, measured over its HTTP interface.
#
# As it stands, this runs against stand_in.py, whose figures say nothing about the Modelverse. For the real one, change
# the lines marked CHANGE. README.md says more, and docs/bench.md describes every key.
version: 1

rounds: 10 # Without this, each configuration runs until its verdict is sure.
warmup: 0 # Every run has a fresh server.

baseline: legacy-interpreter
configurations:
  - legacy-interpreter
  - interpreter
  - baseline-jit
  - baseline-jit,no-thunks
  - fast-jit
  - adaptive-jit-favor-large-functions
  - adaptive-jit-favor-small-functions
  - adaptive-jit-favor-loops

server:
  command: python3 -S {build}/stand_in.py {port} --kernel={config} # CHANGE: the Modelverse's launcher.
  timeout: 30s

search-path: [models] # CHANGE: the folders of your sources.

# Run for each file, several at once. The stand-in compiles nothing, so this only checks the file.
steps:
  - command: test -s {file} # CHANGE: your compiler, such as: compile.py http://127.0.0.1:{port} {file} {unique} {stem}
    # unless: is-compiled http://127.0.0.1:{port} {file} # CHANGE: a check that exits with 0 if the file is up to date.
    retry-on: 2
    timeout: 240s

# link: link.py http://127.0.0.1:{port} test_task {stems} # CHANGE: needed if your mode ends in O.

send:
  - form:
      op: set_input
      taskname: test_task # Older servers call this field username.
      data: ["{parameters}", 0]
    timeout: 10s
    ignore-reply: true

collect:
  form:
    op: get_output
    taskname: test_task
  timeout: 240s
  name: time
  unit: s

benchmarks: # CHANGE: your programs and their input.
  - name: fibonacci
    files: [fibonacci.alc]
    variables:
      parameters: [19]
