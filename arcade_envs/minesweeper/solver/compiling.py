"""The solver's two decorators, which compile each line once.

Left to itself, Numba makes machine code for every function, and optimises a copy of it again in each caller,
and in each caller's caller. The solver's calls go deep, so that would be most of its first use. Here a
`kernel` is called where it lies, and an `inline` function gets machine code only as part of a kernel.
Only code compiled by these two may call them.
"""

import functools
import importlib
from collections.abc import Callable
from types import FunctionType
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target as cpu
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from arcade_envs._util.jit import Function, jit

_kernels: list[Any] = []


def kernel(function: Function) -> Function:
    """Compiled and cached, for Python and for other kernels to call. It cannot allocate."""
    compiled: Any = jit(function, _nrt=False, pipeline_class=_KernelCompiler)
    template = compiled.get_call_template
    compiled.get_call_template = lambda arguments, keywords: template(
        tuple(map(_widened, arguments)), keywords
    )
    _kernels.append(compiled)
    return compiled


def inline(function: Function) -> Function:
    """Part of the kernels that call it. For Python it stays a plain function."""
    ours: Any = FunctionType(function.__code__, function.__globals__)  # others may compile it their own way
    compiled: dict[Any, Any] = {}

    class Call(AbstractTemplate):
        key = ours

        def generic(self, arguments: Any, _keywords: Any) -> Any:
            arguments = tuple(map(_widened, arguments))
            if arguments not in compiled:
                compiled[arguments] = _translate(function, arguments)
            return compiled[arguments].signature

    @lower_builtin(ours, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compiled[signature.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    infer_global(ours, types.Function(Call))
    return ours


def _widened(kind: Any) -> Any:
    """Numba computes in 64 bits anyway, so one copy serves all signed integers and constants."""
    kind = types.unliteral(kind)
    return types.int64 if kind in types.signed_domain else kind


def _translate(function: Callable[..., Any], arguments: Any) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.nrt, flags.error_model = False, "numpy"
    library = _Part(cpu.target_context.codegen(), function.__name__, [])
    return compiler.compile_extra(
        cpu.typing_context, cpu.target_context, function, arguments, None, flags, {}, library
    )


class _Part(codegen.JITCodeLibrary):
    """Plain LLVM code, which names the kernels that it calls and holds no copy of them."""

    def __init__(self, generator: Any, name: str, loaders: list[Callable[[], None]]) -> None:
        super().__init__(generator, name)
        self.loaders = loaders

    def add_linking_library(self, library: Any) -> None:
        for called in _kernels:
            for arguments, result in called.overloads.items():
                if result.library is library:
                    which = called.__module__, called.__name__, arguments
                    self.loaders.append(functools.partial(_load, *which, result.fndesc.llvm_func_name))
                    return
        self.loaders += getattr(library, "loaders", [])
        super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(_Part):
    """A kernel with its parts, optimised in one go."""

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.loop_interleaving = True
        builder = llvm.create_pass_builder(self.codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)

    _finalize_final_module = codegen.JITCodeLibrary._finalize_final_module


class _KernelCompiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state  # Numba calls all of `reload_init` before it loads a function from the cache
        state.library = _Whole(state.targetctx.codegen(), function.__name__, state.reload_init)
        state.library.enable_object_caching()
        return super().compile_extra(function)


def _load(module: str, name: str, arguments: Any, symbol: str) -> None:
    """Load a kernel for a cached caller, under the symbol that it had when that caller was compiled."""
    called = getattr(importlib.import_module(module), name)
    called.compile(arguments)
    result = called.overloads[arguments]
    llvm.add_symbol(symbol, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
