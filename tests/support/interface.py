"""Lists all that users may rely on. `make interface` runs this to write tests/interface.txt.

Each line is a promise, so a change shows as a line that is gone.
"""

import ast
import json
import re
import subprocess

from support import help
from support.tool import BINARY, ROOT, run

HEADERS = ROOT / "include" / "perfloom"
PACKAGE = ROOT / "python" / "perfloom"
PROTOCOLS = {"__init__", "__enter__", "__iter__", "__len__", "__getitem__", "__arrow_c_stream__", "_repr_html_"}


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def symbols():
    for name in ("libperfloom.so", "libperfloom_otf2.so"):
        [soname] = re.findall(r"SONAME +(\S+)", output("objdump", "-p", BINARY.with_name(name)))
        for line in output("nm", "-D", "--defined-only", BINARY.with_name(name)).splitlines():
            if "@" in line:
                yield f"symbol {soname} {line.split()[-1]}"


def clang(*options):
    source = "".join(f"#include <perfloom/{name}.h>\n" for name in ("perfloom", "output", "otf2_writer"))
    return output("clang", "-std=c11", "-I", HEADERS.parent, *options, "-x", "c", "-", input=source)


def type_of(node):
    return re.sub(r"\(.*(anonymous|unnamed).*\)", "{}", node["type"]["qualType"]).replace("_Bool", "bool")


def fields(record, name):
    """With their places, since a field that moves breaks programs that are already built."""
    inner = record.get("inner", [])
    for place, field in enumerate(node for node in inner if node["kind"] == "FieldDecl"):
        yield f"field {name} {place} {field.get('name', '-')}: {type_of(field)}"
    for place, nested in enumerate(node for node in inner if node["kind"] == "RecordDecl" and "name" not in node):
        yield from fields(nested, f"{name}.{nested['tagUsed']}{place}")


def stated_value(node):
    return int(node["value"]) if "value" in node else stated_value(node["inner"][0])


def enumerators(enum):
    value = -1
    for constant in enum["inner"]:
        stated = [node for node in constant.get("inner", []) if not node["kind"].endswith("Comment")]
        value = stated_value(stated[0]) if stated else value + 1
        if constant.get("name", "").startswith("PFL_"):
            yield f"enum {constant['name']} = {value}"


def declarations():
    for node in json.loads(clang("-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
        ours = node.get("name", "").startswith("pfl_")
        if node["kind"] == "FunctionDecl" and ours:
            yield f"function {node['name']}: {type_of(node)}"
        elif node["kind"] == "RecordDecl" and ours:
            yield from fields(node, node["name"])
        elif node["kind"] == "EnumDecl":
            yield from enumerators(node)
    for name, value in sorted(re.findall(r"^#define (PFL_\w+) (.+)", clang("-E", "-dM"), re.MULTILINE)):
        yield f"macro {name} = {value}"


def command_line():
    for command in help.commands():
        yield f"command {command}"
        for option, value in help.options(command).items():
            yield f"option {command} {option}{' VALUE' if value else ''}"
    for kind in ("input", "export"):
        yield from (f"{kind}-format {name}" for name in help.formats(kind))
    for line in run("--complete", "info", "--format", "").stdout.splitlines()[1:]:
        yield f"output-format {line.strip()}"


def tables():
    for row in json.loads(run("table", "--list", "--format", "json").stdout):
        if row["column"] is None:
            yield f"table {row['table']}"
        else:
            yield f"column {row['table']}.{row['column']}: {row['type']} {row['unit'] or ''}".rstrip()


def is_public(name):
    return not name.startswith("_") or name in PROTOCOLS


def parameters(function, name):
    given = function.args
    for place, parameter in enumerate(given.posonlyargs + given.args):
        if parameter.arg not in ("self", "cls"):
            yield f"python {name}({place}: {parameter.arg})"
    yield from (f"python {name}({parameter.arg}=)" for parameter in given.kwonlyargs)


def definitions(body, scope):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and is_public(node.name):
            name = f"{scope}.{node.name}"
            yield f"python {name}"
            yield from definitions(node.body, name) if isinstance(node, ast.ClassDef) else parameters(node, name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name) and is_public(target.id):
                    yield f"python {scope}.{target.id}"


def is_keywords(node):
    """A TypedDict of the keyword arguments that some functions take."""
    return isinstance(node, ast.ClassDef) and node.name.endswith("Options")


def python_names():
    """Read from the source, since importing some modules needs pandas or Dask."""
    bodies = {path.relative_to(PACKAGE.parent).with_suffix(""): parsed(path) for path in sorted(PACKAGE.rglob("*.py"))}
    offered = {}
    for path, body in bodies.items():
        if not path.name.startswith("_") or path.name == "__init__":
            module = ".".join(path.parts).removesuffix(".__init__")
            yield from definitions(body, module)
            for node in body:
                if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
                    names = ast.literal_eval(node.value)
                    yield from (f"python {module}.{name}" for name in names)
                    offered |= dict.fromkeys(names, module)
    for path, body in bodies.items():
        for node in body if path.name.startswith("_") else []:
            if getattr(node, "name", None) in offered or is_keywords(node):
                found = definitions([node], offered.get(node.name, "keywords"))
                yield from (line for line in found if ".__init__" not in line)  # Only the package makes these.


def parsed(path):
    return ast.parse(path.read_text(encoding="utf-8")).body


def current():
    return list(dict.fromkeys([*symbols(), *declarations(), *command_line(), *python_names(), *tables()]))


if __name__ == "__main__":
    print("\n".join(current()))
