"""Adds calls to a copy of the program that hand its buffers to the runtime."""

from collections.abc import Hashable
from enum import Enum, StrEnum
from typing import Generic, TypeVar

from irscope.compiler.spool import Spool
from irscope.compiler.values.elements import BufferType, is_element, width
from irscope.compiler.values.generic import Module, Op, Value, split_signature
from irscope.errors import IrscopeError

MAIN = "irscope_main"
_UNIT = "initial_value"  # what `uninitialized` is in the generic form: a name with no value
_Label = TypeVar("_Label", bound=Hashable)


class NoEntryError(IrscopeError):
    """The program has no such function that can be run."""


class RuntimeCall(StrEnum):
    """The functions of runtime.mlir that take a buffer."""

    SHOW = "irscope_show"
    KEEP = "irscope_keep"
    FILL = "irscope_fill"


class When(Enum):
    START = "before the entry is called"
    END = "after it returns"


DECLARATIONS = (
    *(f"llvm.func @{action}(i64, i64, i64, !llvm.ptr)" for action in RuntimeCall),
    "llvm.func @irscope_start()",
    "llvm.func @irscope_finish()",
)
# The cast allocates on the stack, which would overflow in a loop. A function frees it on return.
_ADAPTER = """\
func.func private @{name}(%site: i64, %buffer: {memref}) {{
  %unranked = {cast} %buffer : {memref} to memref<*x{element}>
  %pair = builtin.unrealized_conversion_cast %unranked : memref<*x{element}> to {pair}
  %rank = llvm.extractvalue %pair[0] : {pair}
  %descriptor = llvm.extractvalue %pair[1] : {pair}
  %width = llvm.mlir.constant({width} : i64) : i64
  llvm.call @{action}(%site, %width, %rank, %descriptor) : (i64, i64, i64, !llvm.ptr) -> ()
  func.return
}}"""


class Instrumented(Generic[_Label]):
    """A site is one added call. The caller labels each, to recognise its buffer later."""

    def __init__(self, module: Module, entry: str) -> None:
        self.module = module
        self.sites: list[tuple[_Label, str]] = []  # with the element type
        self.highest_rank = 0
        self.entry = _find_entry(module, entry)
        self._numbers: dict[tuple[_Label, str], int] = {}
        self._adapters: dict[tuple[RuntimeCall, str, str], str] = {}
        self._around: dict[When, list[str]] = {moment: [] for moment in When}
        self._names = 0
        for function in module.functions:
            for op in function.descendants():
                if op.name == "memref.alloca" and (type_ := BufferType.parse(op.results[0].type)):
                    module.insert(
                        op.last + 1, self._call(RuntimeCall.FILL, 0, op.results[0], type_)
                    )
        for op in module.root.children:
            if is_variable(module, op) and module.attribute(op, "initial_value") == _UNIT:
                value = self.global_buffer(op)
                if type_ := BufferType.parse(value.type):
                    self._around[When.START].append(self._call(RuntimeCall.FILL, 0, value, type_))

    @property
    def results(self) -> list[Value]:
        """What the entry returns, as it is named at Moment.END."""
        types = _signature(self.module, self.entry)[1]
        return [Value(f"%result#{at}", type_) for at, type_ in enumerate(types)]

    def add(self, action: RuntimeCall, label: _Label, value: Value, before: int | When) -> bool:
        """Before that line, or at that moment. False if the value cannot be read."""
        code = ""
        if is_element(value.type):
            box = Value(self._name(), f"memref<{value.type}>")
            code = f"{box.name} = memref.alloca() : {box.type}\n"
            code += f"memref.store {value.name}, {box.name}[] : {box.type}\n"
            value = box
        type_ = BufferType.parse(value.type)
        if type_ is None:
            return False
        site = (label, type_.element)
        if site not in self._numbers:
            self._numbers[site] = len(self.sites)
            self.sites.append(site)
        self.highest_rank = max(self.highest_rank, type_.dimensions.count("x"))
        code += self._call(action, self._numbers[site], value, type_)
        if isinstance(before, When):
            self._around[before].append(code)
        else:
            self.module.insert(before, code)
        return True

    def global_buffer(self, op: Op) -> Value:
        """A memref.global's buffer, as it is named at either Moment."""
        value, symbol = (
            Value(self._name(), self.module.attribute(op, "type")),
            self.module.symbol(op),
        )
        self._around[When.START].append(
            f'{value.name} = memref.get_global @"{symbol}" : {value.type}'
        )
        return value

    def finished(self) -> Spool:
        adapters = [
            _ADAPTER.format(
                name=name,
                action=action,
                memref=memref,
                element=element,
                width=width(element),
                pair="!llvm.struct<(i64, ptr)>",
                # memref.cast refuses a buffer that is unranked already.
                cast="builtin.unrealized_conversion_cast" if "<*x" in memref else "memref.cast",
            )
            for (action, memref, element), name in self._adapters.items()
        ]
        self.module.insert(
            self.module.root.last, "\n".join([*DECLARATIONS, *adapters, self._main()])
        )
        return self.module.spool()

    def _main(self) -> str:
        types = [result.type for result in self.results]
        call = "func.call" if self.entry.name == "func.func" else "llvm.call"
        lines = [
            f"func.func @{MAIN}() {{",
            "llvm.call @irscope_start() : () -> ()",
            *self._around[When.START],
            (f"%result:{len(types)} = " if types else "")
            + f'{call} @"{self.module.symbol(self.entry)}"() : () -> ({", ".join(types)})',
            *self._around[When.END],
            "llvm.call @irscope_finish() : () -> ()",
            "func.return\n}",
        ]
        return "\n".join(lines)

    def _call(self, action: RuntimeCall, site: int, value: Value, type_: BufferType) -> str:
        number, buffer, memref = self._name(), value.name, type_.as_memref
        code = f"{number} = llvm.mlir.constant({site} : i64) : i64\n"
        if type_.is_tensor:
            buffer = self._name()
            code += f"{buffer} = bufferization.to_buffer {value.name} read_only "
            code += f": {value.type} to {memref}\n"
        adapter = self._adapters.setdefault(
            (action, memref, type_.element), f"{action}_{len(self._adapters)}"
        )
        return code + f"func.call @{adapter}({number}, {buffer}) : (i64, {memref}) -> ()"

    def _name(self) -> str:
        self._names += 1
        return f"%irscope{self._names}"


def is_variable(module: Module, op: Op) -> bool:
    """Whether it is a global that this program defines and may write."""
    if op.name != "memref.global" or module.attribute(op, "constant"):
        return False
    return bool(module.attribute(op, "initial_value"))


def _signature(module: Module, function: Op) -> tuple[list[str], list[str]]:
    text = module.attribute(function, "function_type")
    if function.name == "func.func":
        return split_signature(text)
    result, _, inputs = text.removeprefix("!llvm.func<").removesuffix(")>").rpartition(" (")
    result = result if is_element(result) or result.startswith("vector") else f"!llvm.{result}"
    return [inputs] if inputs else [], [] if result == "!llvm.void" else [result]


def _find_entry(module: Module, name: str) -> Op:
    functions = {
        module.symbol(op): op
        for op in module.root.children
        if op.name in ("func.func", "llvm.func") and op.children
    }
    entry = functions.get(name.removeprefix("@"))
    if entry and not _signature(module, entry)[0]:
        return entry
    able = [f"@{symbol}" for symbol, op in functions.items() if not _signature(module, op)[0]]
    problem = f"@{name} takes arguments" if entry else f"there is no function @{name} to run"
    if able:
        raise NoEntryError(f"{problem}; --entry can name {', '.join(able[:8])}")
    raise NoEntryError(f"{problem}; add a function that takes none and makes the inputs")
